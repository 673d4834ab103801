#include "agent/jvm/lock_waits.h"

#include "agent/agent.h"
#include "agent/jvm/class_event.h"
#include "agent/jvm/newer_jvmti.h"
#include "agent/jvm/object_events.h"
#include "agent/jvm/park.h"
#include "os/handler/clock.h"
#include "sampler/sampler.h"

#include <stdatomic.h>

#define CONCURRENT "java/util/concurrent/"
#define EXTENSION "com.sun.hotspot.events."

/* Found once, and kept for threads that wake after a recording. */
static struct {
    jvmtiEnv *jvmti;
    jfieldID blocker; /* what a thread is parked for */
    jclass synchronizer, stamped_lock, latch;
} java;

static bool is_on, sees_virtual_threads;
static _Atomic uint64_t since_ns; /* when this recording began to count waits */

/* The event for a wait that ends now. Its weight is 0 unless it is sampled. */
static struct called_event end_wait(JNIEnv *jni, uint64_t start_ns)
{
    struct called_event event = {.metric = METRIC_LOCK};
    if (!sampler_period(METRIC_LOCK)) {
        object_events_stop_if_over(jni);
        return event;
    }
    uint64_t first_ns = since_ns, now_ns = read_time();
    if (start_ns && first_ns < now_ns) {
        event.amount = now_ns - (start_ns > first_ns ? start_ns : first_ns);
        event.weight = sampler_weigh(METRIC_LOCK, event.amount);
    }
    return event;
}

static void record_wait(JNIEnv *jni, jobject lock, struct called_event event)
{
    jclass class = (*jni)->GetObjectClass(jni, lock);
    record_class_event(java.jvmti, class, event);
    (*jni)->DeleteLocalRef(jni, class);
}

/* The time is kept with the Java thread, because a virtual one may wake on another carrier. */
static void mark_start(jvmtiEnv *jvmti)
{
    (*jvmti)->SetThreadLocalStorage(jvmti, NULL, (void *)(uintptr_t)read_time());
}

static void end_marked_wait(jvmtiEnv *jvmti, JNIEnv *jni, jobject lock)
{
    void *start_ns = NULL;
    (*jvmti)->GetThreadLocalStorage(jvmti, NULL, &start_ns);
    /* A later wait whose start goes unseen must not find this one's. */
    (*jvmti)->SetThreadLocalStorage(jvmti, NULL, NULL);
    struct called_event event = end_wait(jni, (uintptr_t)start_ns);
    if (event.weight)
        record_wait(jni, lock, event);
}

void JNICALL on_monitor_contended(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject monitor)
{
    (void)jni, (void)thread, (void)monitor;
    mark_start(jvmti);
}

void JNICALL on_monitor_entered(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject monitor)
{
    (void)thread;
    end_marked_wait(jvmti, jni, monitor);
}

/* NULL for a thread that parks for anything else, such as a condition, a future or more work. */
static jobject lock_parked_for(JNIEnv *jni, jthread thread)
{
    jobject blocker = (*jni)->GetObjectField(jni, thread, java.blocker);
    bool is_lock = blocker && ((*jni)->IsInstanceOf(jni, blocker, java.synchronizer)
                                   ? !(*jni)->IsInstanceOf(jni, blocker, java.latch)
                                   : (*jni)->IsInstanceOf(jni, blocker, java.stamped_lock));
    return is_lock ? blocker : NULL;
}

static void after_park(JNIEnv *jni, uint64_t start_ns)
{
    jthread thread;
    struct called_event event = end_wait(jni, start_ns);
    if (!event.weight || (*jni)->ExceptionCheck(jni) ||
        (*java.jvmti)->GetCurrentThread(java.jvmti, &thread) != JVMTI_ERROR_NONE || !thread)
        return;
    jobject lock = lock_parked_for(jni, thread);
    if (lock)
        record_wait(jni, lock, event);
}

/* A virtual thread parks by leaving its carrier. An extension event's callback is variadic. */
static void JNICALL on_unmount(jvmtiEnv *jvmti, ...)
{
    va_list arguments;
    va_start(arguments, jvmti);
    JNIEnv *jni = va_arg(arguments, JNIEnv *);
    if (lock_parked_for(jni, va_arg(arguments, jthread)))
        mark_start(jvmti);
    va_end(arguments);
}

static void JNICALL on_mount(jvmtiEnv *jvmti, ...)
{
    va_list arguments;
    va_start(arguments, jvmti);
    JNIEnv *jni = va_arg(arguments, JNIEnv *);
    jobject lock = lock_parked_for(jni, va_arg(arguments, jthread));
    va_end(arguments);
    if (lock)
        end_marked_wait(jvmti, jni, lock);
}

static void free_event_info(jvmtiEnv *jvmti, const jvmtiExtensionEventInfo *info)
{
    for (jint i = 0; i < info->param_count; i++)
        (*jvmti)->Deallocate(jvmti, (unsigned char *)info->params[i].name);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)info->params);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)info->id);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)info->short_description);
}

static void switch_mount_events(jvmtiEnv *jvmti, jvmtiEventMode mode)
{
    jint count;
    jvmtiExtensionEventInfo *events;
    if ((*jvmti)->GetExtensionEvents(jvmti, &count, &events) != JVMTI_ERROR_NONE)
        return;
    for (const jvmtiExtensionEventInfo *info = events; info < events + count; info++) {
        bool is_mount = strcmp(info->id, EXTENSION "VirtualThreadMount") == 0;
        if (is_mount || strcmp(info->id, EXTENSION "VirtualThreadUnmount") == 0) {
            jvmtiExtensionEvent callback = is_mount ? on_mount : on_unmount;
            jint index = info->extension_event_index;
            (*jvmti)->SetExtensionEventCallback(jvmti, index,
                                                mode == JVMTI_ENABLE ? callback : NULL);
            (*jvmti)->SetEventNotificationMode(jvmti, mode, (jvmtiEvent)index, NULL);
        }
        free_event_info(jvmti, info);
    }
    (*jvmti)->Deallocate(jvmti, (unsigned char *)events);
}

static void switch_events(jvmtiEnv *jvmti, jvmtiEventMode mode)
{
    (*jvmti)->SetEventNotificationMode(jvmti, mode, JVMTI_EVENT_MONITOR_CONTENDED_ENTER, NULL);
    (*jvmti)->SetEventNotificationMode(jvmti, mode, JVMTI_EVENT_MONITOR_CONTENDED_ENTERED, NULL);
    if (sees_virtual_threads)
        switch_mount_events(jvmti, mode);
}

static jclass keep_class(JNIEnv *jni, const char *name)
{
    jclass class = (*jni)->FindClass(jni, name);
    (*jni)->ExceptionClear(jni);
    return class ? (*jni)->NewGlobalRef(jni, class) : NULL;
}

static bool find_lock_classes(JNIEnv *jni)
{
    if (java.blocker)
        return true;
    jclass thread = keep_class(jni, "java/lang/Thread");
    java.synchronizer = keep_class(jni, CONCURRENT "locks/AbstractOwnableSynchronizer");
    java.stamped_lock = keep_class(jni, CONCURRENT "locks/StampedLock");
    java.latch = keep_class(jni, CONCURRENT "CountDownLatch$Sync");
    if (thread && java.synchronizer && java.stamped_lock && java.latch)
        java.blocker = (*jni)->GetFieldID(jni, thread, "parkBlocker", "Ljava/lang/Object;");
    (*jni)->ExceptionClear(jni);
    return java.blocker;
}

void lock_waits_start(jvmtiEnv *jvmti, JNIEnv *jni)
{
    const struct options *options = sampler_options();
    is_on = true;
    java.jvmti = jvmti;
    since_ns = options->since_ns + options->delay_ns;
    if ((*jvmti)->AddCapabilities(jvmti, &(jvmtiCapabilities){.can_generate_monitor_events = 1}))
        agent_warn("waits for monitors are not recorded: this JVM does not report them");
    if (!find_lock_classes(jni) || !park_wrap(jvmti, jni, after_park))
        agent_warn("waits for java.util.concurrent locks are not recorded: this JVM's Unsafe.park "
                   "cannot be wrapped");
    sees_virtual_threads = java.blocker && jvmti_major_version(jvmti) >= 19 &&
                           add_numbered_capability(jvmti, CAN_SUPPORT_VIRTUAL_THREADS);
    switch_events(jvmti, JVMTI_ENABLE);
}

void lock_waits_stop(jvmtiEnv *jvmti, JNIEnv *jni)
{
    if (!is_on)
        return;
    is_on = false;
    switch_events(jvmti, JVMTI_DISABLE);
    park_unwrap(jni);
}
