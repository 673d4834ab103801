#include "agent/jvm/events.h"

#include "agent/agent.h"
#include "runtimes/hotspot/attach.h"
#include "sampler/sampler.h"
#include "trace/java/utf8.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static _Atomic(jvmtiEnv *) subscription;
static _Atomic(jfieldID) thread_address; /* of a Thread's JavaThread */

bool enable_java_frames(void)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    char problem[OPTION_ERROR_SIZE] = "it is not HotSpot";
    int result = hotspot_attach(problem, sizeof problem);
    if (result != 0 && result != -EAGAIN && !atomic_flag_test_and_set(&warned))
        agent_warn("this JVM's frames cannot be walked, so stacks have native frames only: %s",
                   result == -ENOSPC ? "there are too many runtime plug-ins" : problem);
    return result == 0;
}

static void name_thread(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, int32_t tid)
{
    jvmtiThreadInfo info;
    if (tid == 0 || (*jvmti)->GetThreadInfo(jvmti, thread, &info) != JVMTI_ERROR_NONE)
        return;
    /* The launcher's main thread comes back under this name, only to wait for the others. */
    if (strcmp(info.name, "DestroyJavaVM") != 0)
        sampler_name_thread(tid, standard_utf8(info.name));
    (*jvmti)->Deallocate(jvmti, (unsigned char *)info.name);
    (*jni)->DeleteLocalRef(jni, info.thread_group);
    (*jni)->DeleteLocalRef(jni, info.context_class_loader);
}

void jvm_name_thread(JNIEnv *jni, jthread thread)
{
    jvmtiEnv *jvmti = subscription;
    jfieldID field = thread_address;
    if (jvmti && field)
        name_thread(jvmti, jni, thread,
                    hotspot_thread_id((uint64_t)(*jni)->GetLongField(jni, thread, field)));
}

static void name_existing_threads(jvmtiEnv *jvmti, JNIEnv *jni)
{
    jint count;
    jthread *threads;
    jclass thread_class = (*jni)->FindClass(jni, "java/lang/Thread");
    thread_address = thread_class ? (*jni)->GetFieldID(jni, thread_class, "eetop", "J") : NULL;
    (*jni)->ExceptionClear(jni);
    if ((*jvmti)->GetAllThreads(jvmti, &count, &threads) != JVMTI_ERROR_NONE)
        return;
    (*jni)->EnsureLocalCapacity(jni, count); /* or -Xcheck:jni warns */
    for (jint i = 0; i < count; i++) {
        jvm_name_thread(jni, threads[i]);
        (*jni)->DeleteLocalRef(jni, threads[i]);
    }
    (*jvmti)->Deallocate(jvmti, (unsigned char *)threads);
}

static void catch_up(jvmtiEnv *jvmti, JNIEnv *jni)
{
    (*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
    name_existing_threads(jvmti, jni);
}

static void JNICALL on_vm_init(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
    (void)thread;
    catch_up(jvmti, jni);
}

static void JNICALL on_thread_start(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
    if (sigwalk_thread_register() != -ESRCH)
        name_thread(jvmti, jni, thread, (int32_t)syscall(SYS_gettid));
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
    jvmtiEnv *jvmti;
    if (subscription || (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_0) != JNI_OK)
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
