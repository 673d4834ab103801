#include "agent/jvm/events.h"

#include "agent/agent.h"
#include "agent/jvm/environment.h"
#include "runtimes/hotspot/attach.h"
#include "runtimes/hotspot/layout.h"
#include "sampler/sampler.h"
#include "trace/java/utf8.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static _Atomic(jvmtiEnv *) subscription;
static _Atomic(jfieldID) thread_name, thread_address; /* of a Thread's JavaThread */

bool enable_java_frames(void)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    char problem[OPTION_ERROR_SIZE] = "it is not HotSpot";
    int result = hotspot_attach(problem, sizeof problem);
    if (result != 0 && result != -EAGAIN && !atomic_flag_test_and_set(&warned))
        agent_warn("this JVM's frames cannot be walked, so stacks have native frames only: %s",
                   result == -ENOSPC ? "there are too many runtime plug-ins" : problem);
    unsigned version = result == 0 ? hotspot_layout()->version : 0;
    if (version > NEWEST_TESTED_JDK && !atomic_flag_test_and_set(&warned))
        agent_warn("JDK %u is newer than %d, the last that sigwalk was tested on. What it tells of "
                   "its layout checks out, but Java stacks may be cut",
                   version, NEWEST_TESTED_JDK);
    return result == 0;
}

/* JVMTI's GetThreadInfo would wait for every virtual thread that is switching. */
static void name_thread(JNIEnv *jni, jthread thread, int32_t tid)
{
    jfieldID field = thread_name;
    jstring name = field && tid ? (*jni)->GetObjectField(jni, thread, field) : NULL;
    const char *text = name ? (*jni)->GetStringUTFChars(jni, name, NULL) : NULL;
    char *copy = text ? strdup(text) : NULL;
    /* The launcher's main thread comes back under this name, only to wait for the others. */
    if (copy && strcmp(copy, "DestroyJavaVM") != 0)
        sampler_name_thread(tid, standard_utf8(copy));
    free(copy);
    if (text)
        (*jni)->ReleaseStringUTFChars(jni, name, text);
    (*jni)->DeleteLocalRef(jni, name);
}

void jvm_name_thread(JNIEnv *jni, jthread thread)
{
    jfieldID field = thread_address;
    if (field && sampler_is_running())
        name_thread(jni, thread,
                    hotspot_thread_id((uint64_t)(*jni)->GetLongField(jni, thread, field)));
}

static jfieldID field_of(JNIEnv *jni, jclass class, const char *name, const char *type)
{
    jfieldID field = class ? (*jni)->GetFieldID(jni, class, name, type) : NULL;
    (*jni)->ExceptionClear(jni);
    return field;
}

static void name_existing_threads(JNIEnv *jni)
{
    jclass thread_class = (*jni)->FindClass(jni, "java/lang/Thread");
    thread_name = field_of(jni, thread_class, "name", "Ljava/lang/String;");
    thread_address = field_of(jni, thread_class, "eetop", "J");
    jobjectArray (*all_threads)(JNIEnv *, jclass) = jvm_function("JVM_GetAllThreads");
    jobjectArray threads = all_threads(jni, thread_class);
    (*jni)->ExceptionClear(jni);
    for (jsize i = threads ? (*jni)->GetArrayLength(jni, threads) : 0; i-- > 0;) {
        jthread thread = (*jni)->GetObjectArrayElement(jni, threads, i);
        jvm_name_thread(jni, thread);
        (*jni)->DeleteLocalRef(jni, thread);
    }
    (*jni)->DeleteLocalRef(jni, threads);
}

static void catch_up(jvmtiEnv *jvmti, JNIEnv *jni)
{
    (*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
    name_existing_threads(jni);
}

static void JNICALL on_vm_init(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
    (void)thread;
    catch_up(jvmti, jni);
}

static void JNICALL on_thread_start(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
    (void)jvmti;
    if (sigwalk_thread_register() != -ESRCH)
        name_thread(jni, thread, (int32_t)syscall(SYS_gettid));
}

static void JNICALL on_stub(jvmtiEnv *jvmti, const char *name, const void *start, jint size)
{
    (void)jvmti;
    hotspot_add_stub(name, (uintptr_t)start, (uint64_t)size);
}

/* While this event has a callback, the compilers record where inlined code came from between
 * safepoints too, as with -XX:+DebugNonSafepoints. The event itself is of no use. */
static void JNICALL on_compiled_method(jvmtiEnv *jvmti, jmethodID method, jint size,
                                       const void *start, jint map_size,
                                       const jvmtiAddrLocationMap *map, const void *inlining)
{
    (void)method, (void)size, (void)start, (void)map_size, (void)map, (void)inlining;
    /* A recording that ran out its time leaves nothing switched on. */
    if (!sampler_is_running())
        (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_DISABLE, JVMTI_EVENT_COMPILED_METHOD_LOAD,
                                           NULL);
}

void jvm_events_start(JavaVM *vm, JNIEnv *jni)
{
    static const jvmtiEvent events[] = {JVMTI_EVENT_VM_INIT, JVMTI_EVENT_THREAD_START,
                                        JVMTI_EVENT_DYNAMIC_CODE_GENERATED,
                                        JVMTI_EVENT_COMPILED_METHOD_LOAD};
    static const jvmtiEventCallbacks callbacks = {.VMInit = on_vm_init,
                                                  .ThreadStart = on_thread_start,
                                                  .DynamicCodeGenerated = on_stub,
                                                  .CompiledMethodLoad = on_compiled_method};
    if (subscription)
        return;
    if (jni && jvm_environment_would_tax(jni)) {
        sampler_note("virtual threads were already in use, and JVMTI would slow them for good, so "
                     "it was left off: stubs have only their group's name, and new threads only "
                     "15 bytes of theirs");
        name_existing_threads(jni);
        return;
    }
    jvmtiEnv *jvmti = jvm_environment(vm, jni);
    if (!jvmti)
        return;
    subscription = jvmti;
    (*jvmti)->AddCapabilities(jvmti,
                              &(jvmtiCapabilities){.can_generate_compiled_method_load_events = 1});
    (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks);
    for (size_t i = 0; i < sizeof events / sizeof *events; i++)
        (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, events[i], NULL);
    if (jni)
        catch_up(jvmti, jni);
}

void jvm_events_stop(void)
{
    jvmtiEnv *jvmti = atomic_exchange(&subscription, NULL);
    if (jvmti)
        (*jvmti)->DisposeEnvironment(jvmti);
}
