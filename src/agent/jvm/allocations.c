#include "agent/jvm/allocations.h"

#include "agent/agent.h"
#include "agent/jvm/allocated_bytes.h"
#include "agent/jvm/class_event.h"
#include "agent/jvm/live_objects.h"
#include "agent/jvm/newer_jvmti.h"
#include "agent/jvm/object_events.h"
#include "events/handler/strata.h"
#include "os/handler/hash.h"

#include <pthread.h>
#include <stdatomic.h>

enum { COARSE_INTERVALS = 2, FINE_INTERVALS = 16 }; /* in a period */
enum { LARGE_OBJECT = 16 << 10, DOUBTFUL_SHARE = 16, NEGLIGIBLE_SHARE = 64 };
enum { SPREAD_INTERVALS = 6, STRATUM_BITS = 10 };
enum { DEFAULT_INTERVAL = 512 << 10 }; /* the JVM's, which has no call to read it */

static atomic_bool is_on, is_following;
static _Atomic uint64_t last_id;

/* The mean distance between the JVM's samples. It is coarse or fine. */
static _Atomic int64_t current_interval;
static int64_t coarse_interval, fine_interval;
static _Atomic int64_t seen_bytes, doubtful_bytes;

/* For each platform thread: how much of its count has been given to samples, plus the offset.
 * A thread that is older than the recording has NULL. */
#define CHARGED_OFFSET (INT64_C(1) << 40)
static pthread_key_t charged_key;
static bool has_counts;

static struct stratum strata[1 << STRATUM_BITS];

static void switch_events(jvmtiEnv *jvmti, jvmtiEventMode mode)
{
    (*jvmti)->SetEventNotificationMode(jvmti, mode, JVMTI_EVENT_THREAD_START, NULL);
    (*jvmti)->SetEventNotificationMode(jvmti, mode, (jvmtiEvent)EVENT_SAMPLED_OBJECT_ALLOC, NULL);
}

void allocations_start(jvmtiEnv *jvmti, JNIEnv *jni, uint64_t period, bool follows_objects)
{
    const char *lost = follows_objects ? "alloc and live are" : "alloc is";
    if (jvmti_major_version(jvmti) < 11) {
        agent_warn("%s not recorded: a JVM samples allocations only from JDK 11", lost);
        return;
    }
    if (!add_numbered_capability(jvmti, CAN_SAMPLE_ALLOCATIONS)) {
        agent_warn("%s not recorded: another agent is sampling this JVM's allocations", lost);
        return;
    }
    if (has_counts)
        pthread_key_delete(charged_key);
    has_counts = allocated_bytes_find(jvmti, jni) && pthread_key_create(&charged_key, NULL) == 0;
    current_interval = coarse_interval = (int64_t)(period - 1) / COARSE_INTERVALS + 1;
    fine_interval = (int64_t)(period - 1) / FINE_INTERVALS + 1;
    seen_bytes = doubtful_bytes = 0;
    memset(strata, 0, sizeof strata);
    is_following = follows_objects;
    is_on = true;
    if (follows_objects)
        live_objects_start(jvmti);
    set_heap_sampling_interval(jvmti, (jint)coarse_interval);
    switch_events(jvmti, JVMTI_ENABLE);
}

void allocations_stop(jvmtiEnv *jvmti, JNIEnv *jni)
{
    if (!atomic_exchange(&is_on, false))
        return;
    switch_events(jvmti, JVMTI_DISABLE);
    set_heap_sampling_interval(jvmti, DEFAULT_INTERVAL);
    if (atomic_exchange(&is_following, false))
        live_objects_stop(jvmti, jni);
}

static void set_charged(int64_t bytes)
{
    pthread_setspecific(charged_key, (void *)(intptr_t)(bytes + CHARGED_OFFSET));
}

/* Small objects in lasting threads are sampled evenly, so only the others are worth the cost. */
static void choose_interval(jvmtiEnv *jvmti, int64_t bytes, bool is_doubtful)
{
    int64_t all = atomic_fetch_add(&seen_bytes, bytes) + bytes, interval = current_interval;
    int64_t doubtful = is_doubtful ? atomic_fetch_add(&doubtful_bytes, bytes) + bytes
                                   : atomic_load(&doubtful_bytes);
    if (doubtful > all / DOUBTFUL_SHARE && doubtful > DOUBTFUL_SHARE * coarse_interval)
        interval = fine_interval;
    else if (doubtful < all / NEGLIGIBLE_SHARE) /* as when only the JVM's start made any */
        interval = coarse_interval;
    if (interval != current_interval && is_on) {
        current_interval = interval;
        set_heap_sampling_interval(jvmti, (jint)interval);
    }
}

/* A thread starts an interval in debt, which is what it leaves unsampled at its end, on average. */
void JNICALL on_allocating_thread_start(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
    (void)thread;
    if (has_counts)
        set_charged((int64_t)allocated_bytes(jni) - current_interval);
    choose_interval(jvmti, coarse_interval, true);
}

/* 1 - exp(-intervals), with no libm: a series for a small part, which is then doubled. */
static double chance_of_a_sample(double intervals)
{
    int halvings = 0;
    for (; intervals > 1.0 / 64; halvings++)
        intervals /= 2;
    double chance = intervals * (1 - intervals / 2 * (1 - intervals / 3 * (1 - intervals / 4)));
    while (halvings-- > 0)
        chance *= 2 - chance;
    return chance;
}

/* If the JVM's points lie at exponential distances, size / chance is an unbiased weight, and the
 * bytes that no sample has taken come to one interval on average. What they differ from that by is
 * spread over the next few samples, so the thread's total holds even if they do not. */
static uint64_t weigh(JNIEnv *jni, int64_t size)
{
    int64_t interval = current_interval;
    double intervals = (double)size / (double)interval;
    double expected = intervals / chance_of_a_sample(intervals);
    int64_t weight = (int64_t)(expected * (double)interval);
    if (!has_counts)
        return (uint64_t)weight;
    int64_t before = (int64_t)allocated_bytes(jni) - size;
    intptr_t stored = (intptr_t)pthread_getspecific(charged_key);
    int64_t charged = stored ? stored - CHARGED_OFFSET : before - interval;
    /* A larger object is all but sure to be sampled, so none of the error is its own. */
    if (intervals < SPREAD_INTERVALS)
        weight += (int64_t)((double)(before - charged - interval) * expected / SPREAD_INTERVALS);
    weight = weight > 0 ? weight : 0;
    set_charged(charged + weight);
    return (uint64_t)weight;
}

/* Objects of one size tend to share a site, so strata by size make each site's total steadier. */
static uint64_t choose(JNIEnv *jni, uint64_t size, uint64_t weight, uint64_t period)
{
    uint64_t hash = hash_step(hash_step(0, (uintptr_t)jni), size);
    return stratum_advance(&strata[hash >> (64 - STRATUM_BITS)], weight, period);
}

void JNICALL on_sampled_allocation(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject object,
                                   jclass class, jlong size)
{
    (void)thread;
    uint64_t weight = weigh(jni, size), period = sampler_period(METRIC_ALLOC);
    if (!period) {
        object_events_stop_if_over(jni);
        return;
    }
    struct called_event event = {.metric = METRIC_ALLOC,
                                 .weight = choose(jni, (uint64_t)size, weight, period),
                                 .amount = (uint64_t)size,
                                 .is_tentative = is_following};
    if (!event.weight)
        return;
    choose_interval(jvmti, (int64_t)event.weight, size >= LARGE_OBJECT);
    if (event.is_tentative)
        event.id = atomic_fetch_add(&last_id, 1) + 1;
    uint64_t recorded = record_class_event(jvmti, class, event);
    if (recorded && event.id)
        live_objects_follow(jni, object, event.id, recorded);
}
