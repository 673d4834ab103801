#include "agent/jvm/object_events.h"

#include "agent/agent.h"
#include "agent/jvm/allocations.h"
#include "agent/jvm/live_objects.h"
#include "agent/jvm/lock_waits.h"
#include "agent/jvm/newer_jvmti.h"
#include "agent/jvm/park.h"
#include "sampler/collected.h"
#include "sampler/sampler.h"

#include <pthread.h>
#include <stdatomic.h>

enum { LOCAL_REFERENCES = 16 };

/* Held across JNI calls, so the collector's callback must never take it. */
static pthread_mutex_t switch_lock = PTHREAD_MUTEX_INITIALIZER;
/* Never disposed of: a thread that parked in one recording may wake long after it. */
static jvmtiEnv *environment;
static atomic_bool is_on;

static void switch_on(JNIEnv *jni)
{
    const struct options *options = sampler_options();
    if ((*jni)->PushLocalFrame(jni, LOCAL_REFERENCES) != JNI_OK)
        return;
    is_on = true;
    if (options->alloc_bytes)
        allocations_start(environment, jni, options->alloc_bytes, options->live);
    if (options->lock_ns)
        lock_waits_start(environment, jni);
    (*jni)->PopLocalFrame(jni, NULL);
}

static void switch_off(JNIEnv *jni)
{
    if (!is_on || (*jni)->ExceptionCheck(jni) ||
        (*jni)->PushLocalFrame(jni, LOCAL_REFERENCES) != JNI_OK)
        return;
    is_on = false;
    allocations_stop(environment, jni);
    lock_waits_stop(environment, jni);
    jvmtiCapabilities held;
    if ((*environment)->GetCapabilities(environment, &held) == JVMTI_ERROR_NONE)
        (*environment)->RelinquishCapabilities(environment, &held);
    (*jni)->PopLocalFrame(jni, NULL);
}

static void JNICALL on_vm_init(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
    (void)jvmti, (void)thread;
    pthread_mutex_lock(&switch_lock);
    switch_on(jni);
    pthread_mutex_unlock(&switch_lock);
}

static bool find_environment(JavaVM *vm)
{
    union newer_callbacks callbacks = {.known = {.VMInit = on_vm_init,
                                                 .ThreadStart = on_allocating_thread_start,
                                                 .NativeMethodBind = park_on_bind,
                                                 .MonitorContendedEnter = on_monitor_contended,
                                                 .MonitorContendedEntered = on_monitor_entered,
                                                 .GarbageCollectionFinish = on_collection_finish}};
    callbacks.SampledObjectAlloc = on_sampled_allocation;
    if (environment)
        return true;
    if ((*vm)->GetEnv(vm, (void **)&environment, JVMTI_VERSION_1_0) != JNI_OK)
        return false;
    (*environment)->SetEventCallbacks(environment, &callbacks.known, sizeof callbacks);
    return true;
}

void object_events_start(JavaVM *vm, JNIEnv *jni)
{
    const struct options *options = sampler_options();
    if (jni)
        object_events_stop(jni);
    if (!options->alloc_bytes && !options->lock_ns)
        return;
    pthread_mutex_lock(&switch_lock);
    if (!find_environment(vm))
        agent_warn("this JVM has no JVMTI, so alloc, live and lock are not recorded");
    else if (jni)
        switch_on(jni);
    else
        (*environment)
            ->SetEventNotificationMode(environment, JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, NULL);
    pthread_mutex_unlock(&switch_lock);
}

void object_events_stop(JNIEnv *jni)
{
    pthread_mutex_lock(&switch_lock);
    switch_off(jni);
    pthread_mutex_unlock(&switch_lock);
}

void object_events_stop_if_over(JNIEnv *jni)
{
    if (!is_on || (sampler_is_running() && !collected_has_stopped()) ||
        pthread_mutex_trylock(&switch_lock) != 0)
        return;
    /* Another recording may have begun meanwhile. */
    if (!sampler_is_running() || collected_has_stopped())
        switch_off(jni);
    pthread_mutex_unlock(&switch_lock);
}
