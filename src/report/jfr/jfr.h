/* The parts of a JFR chunk. Types have the JDK's names and its order of fields, since some readers
 * go by position. */
#ifndef REPORT_JFR_JFR_H
#define REPORT_JFR_JFR_H

#include "profile/profile.h"

enum jfr_type {
    JFR_METADATA,
    JFR_CONSTANTS,
    JFR_BOOLEAN,
    JFR_SHORT, /* no field has this or the next, but Pyroscope's parser requires them */
    JFR_FLOAT,
    JFR_INT,
    JFR_LONG,
    JFR_STRING,
    JFR_CLASS,
    JFR_THREAD,
    JFR_CLASS_LOADER,
    JFR_PACKAGE,
    JFR_SYMBOL,
    JFR_METHOD,
    JFR_FRAME_TYPE,
    JFR_THREAD_STATE,
    JFR_STACK_FRAME,
    JFR_STACK_TRACE,
    JFR_LABEL,
    JFR_CATEGORY,
    JFR_CONTENT_TYPE,
    JFR_TIMESTAMP,
    JFR_TIMESPAN,
    JFR_DATA_AMOUNT,
    JFR_EXECUTION_SAMPLE,
    JFR_WALL_CLOCK_SAMPLE,
    JFR_UNSAMPLED,
    JFR_NOTE,
    JFR_SETTING,
    JFR_ALLOCATION_SAMPLE,
    JFR_LIVE_OBJECT,
    JFR_MONITOR_ENTER,
    JFR_THREAD_PARK,
    JFR_MALLOC,
    JFR_FREE,
    JFR_NATIVE_LOCK,
    JFR_WEIGHTED_SAMPLE,
    JFR_TYPE_END
};

/* async-profiler's converter takes the default state for CPU time, and the others for wall time. */
enum jfr_state { JFR_DEFAULT_STATE = 1, JFR_RUNNABLE, JFR_SLEEPING };

void jfr_put_number(GByteArray *out, uint64_t number);
void jfr_put_numbers(GByteArray *out, const uint64_t *numbers, size_t count);
#define JFR_PUT_NUMBERS(out, ...)                                                                  \
    jfr_put_numbers(out, (const uint64_t[]){__VA_ARGS__},                                          \
                    sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))
void jfr_put_string(GByteArray *out, const char *text);

/* Appends an event's size, then its `body`, which starts with its type. */
void jfr_put_event(GByteArray *out, const GByteArray *body);

/* The event that describes all the types. */
void jfr_put_metadata(GByteArray *out);

/* The event that holds the constant pools. A stack's key is its index. */
void jfr_put_constants(GByteArray *out, const struct profile *profile, const uint64_t *thread_keys);

/* The body of the event, if any, for a sample of a metric that is not time or stands beside it. */
void jfr_put_call_event(GByteArray *body, const struct profile *profile,
                        const struct timed_sample *sample, uint64_t thread);

static inline uint64_t jfr_ticks(const struct profile *profile, uint64_t time_ns)
{
    return time_ns - MIN(time_ns, profile->start_ns);
}

/* The thread's id, which some readers show in its place. Processes that were recorded apart may
 * have the same ids, and then all but the first get keys above any id. g_free() the result, which
 * has a key for each of the profile's threads. */
uint64_t *jfr_thread_keys(const struct profile *profile);

/* Java's allocations and waits have a class as their innermost frame, which JFR keeps in a field of
 * its own. This gives that frame's function, or NULL, and sets `stack` to the rest. */
const struct function *jfr_take_class(const struct profile *profile, uint32_t context,
                                      uint32_t *stack);

/* Above the keys of the classes that hold methods. */
static inline uint64_t jfr_class_key(const struct function *leaf)
{
    return leaf ? (UINT64_C(1) << 30) + leaf->id : 0;
}

#endif
