/* A second agent. Its result has bit 0 set if another has the heap's sampling, which only one can,
 * and bit 1 if Unsafe.park is bound to code outside the VM. */
#include "agent/jvm/newer_jvmti.h"
#include "runtimes/hotspot/tables.h"

#include <dlfcn.h>

/* A jmethodID points to a Method's address, and a native method's code follows the Method. */
static bool park_is_wrapped(JNIEnv *jni)
{
    struct vm_tables tables;
    vm_tables_open(dlopen("libjvm.so", RTLD_LAZY | RTLD_NOLOAD), &tables);
    jclass unsafe = (*jni)->FindClass(jni, "jdk/internal/misc/Unsafe");
    char *method = *(char **)(*jni)->GetMethodID(jni, unsafe, "park", "(ZJ)V");
    Dl_info library;
    dladdr(*(void **)(method + vm_tables_size(&tables, "Method")), &library);
    return !strstr(library.dli_fname, "/libjvm.so");
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *vm, char *options, void *reserved)
{
    (void)options, (void)reserved;
    JNIEnv *jni;
    jvmtiEnv *jvmti;
    (*vm)->GetEnv(vm, (void **)&jni, JNI_VERSION_1_6);
    (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_0);
    bool is_taken = !add_numbered_capability(jvmti, CAN_SAMPLE_ALLOCATIONS);
    (*jvmti)->DisposeEnvironment(jvmti);
    return is_taken | park_is_wrapped(jni) << 1;
}
