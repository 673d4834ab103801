#include "agent/jvm/allocated_bytes.h"

#include "runtimes/hotspot/tables.h"

#include <dlfcn.h>

enum { LARGEST_THREAD = 1 << 14 };

/* From a thread's JNIEnv, which lies inside its JavaThread. */
static struct {
    intptr_t retired; /* all but what is in the current allocation buffer */
    intptr_t buffer_start, buffer_top;
} offsets;

static intptr_t own_java_thread(jvmtiEnv *jvmti, JNIEnv *jni)
{
    jthread thread = NULL;
    jclass class = (*jni)->FindClass(jni, "java/lang/Thread");
    jfieldID address = class ? (*jni)->GetFieldID(jni, class, "eetop", "J") : NULL;
    (*jni)->ExceptionClear(jni);
    (*jvmti)->GetCurrentThread(jvmti, &thread);
    return address && thread ? (intptr_t)(*jni)->GetLongField(jni, thread, address) : 0;
}

bool allocated_bytes_find(jvmtiEnv *jvmti, JNIEnv *jni)
{
    struct vm_tables tables;
    struct vm_member retired, buffer, start, top;
    void *library = dlopen("libjvm.so", RTLD_LAZY | RTLD_NOLOAD);
    intptr_t thread = own_java_thread(jvmti, jni) - (intptr_t)jni;
    if (!library || thread >= 0 || thread < -LARGEST_THREAD || vm_tables_open(library, &tables) ||
        !tables.members || !vm_tables_member(&tables, "Thread::_allocated_bytes", &retired) ||
        !vm_tables_member(&tables, "Thread::_tlab", &buffer) ||
        !vm_tables_member(&tables, "ThreadLocalAllocBuffer::_start", &start) ||
        !vm_tables_member(&tables, "ThreadLocalAllocBuffer::_top", &top))
        return false;
    offsets.retired = thread + (intptr_t)retired.offset;
    offsets.buffer_start = thread + (intptr_t)(buffer.offset + start.offset);
    offsets.buffer_top = thread + (intptr_t)(buffer.offset + top.offset);
    return true;
}

static uint64_t word_at(JNIEnv *jni, intptr_t offset)
{
    return __atomic_load_n((const uint64_t *)((intptr_t)jni + offset), __ATOMIC_ACQUIRE);
}

uint64_t allocated_bytes(JNIEnv *jni)
{
    /* In this order, a buffer that is retired meanwhile is missed rather than counted twice. */
    uint64_t retired = word_at(jni, offsets.retired);
    uint64_t top = word_at(jni, offsets.buffer_top), start = word_at(jni, offsets.buffer_start);
    return retired + (start && top > start ? top - start : 0);
}
