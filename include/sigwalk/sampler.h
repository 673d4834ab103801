/* The sampler: one per process. Errors are returned as negative errno values, never printed.
 *
 * Unless it says otherwise, each call may be made from any thread, is not signal-safe, and
 * returns -EDEADLK when made from the sample callback. */
#ifndef SIGWALK_SAMPLER_H
#define SIGWALK_SAMPLER_H

#include <sigwalk/frame.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Sizes count the terminating NUL. */
enum { SIGWALK_MAX_LABELS = 8, SIGWALK_LABEL_KEY_SIZE = 32, SIGWALK_LABEL_VALUE_SIZE = 128 };

enum sigwalk_sample_kind {
    SIGWALK_SAMPLE_TAKEN = 0,
    SIGWALK_SAMPLE_UNSAMPLED = 1, /* time no sample stands for; its frame is the start routine */
    SIGWALK_SAMPLE_DROPPED = 2    /* the weight of samples that could not be stored */
};

/* The library owns a sample and all that it points to, which is valid during the callback only. */
struct sigwalk_sample {
    size_t size;
    enum sigwalk_sample_kind kind;
    int32_t tid; /* 0 for time that belongs to no known thread */
    const char *thread_name;
    uint64_t time_ns;   /* on CLOCK_MONOTONIC */
    const char *metric; /* "cpu", "off-cpu", an event's name, or one of the program's own */
    const char *unit;   /* "nanoseconds", "bytes", "count", or one of the program's own */
    uint64_t weight;
    const struct sigwalk_frame *frames; /* leaf first, `frame_size` bytes apart */
    size_t frame_size;
    size_t frame_count;
    enum sigwalk_reason stop;
    const char *const *labels; /* key, value, key, value... */
    size_t label_count;        /* of pairs */
    /* From release 0.2. */
    uint64_t amount; /* of the one allocation or wait that was sampled, or 0 */
    uint64_t block;  /* the number of the block that it begins, or 0 */
};

/* Zero means the default in every field but `size`. sigwalk_start() keeps no string. */
struct sigwalk_config {
    size_t size;
    /* The capture to write, keeping a file of that name as NAME.old. The default is
     * "sigwalk.data", or none when there is a callback. */
    const char *file;
    /* Called for each sample on the writer thread, with the host's signals blocked. */
    void (*callback)(const struct sigwalk_sample *sample, void *data);
    void *data;
    uint64_t interval_ns; /* the default is 10 ms */
    /* Any options, spelled as in SIGWALK_OPTIONS. The fields above override them. */
    const char *options;
};

/* Starts to sample every thread, present and future. Returns 0, -EALREADY while running, -EINVAL
 * for a bad config, or the error from opening the file or making the event. */
SIGWALK_API int sigwalk_start(const struct sigwalk_config *config);

/* Says why the calling thread's last failed call failed. This is one line for the user, which
 * names a misspelt option, say. It is empty before any has failed, and
 * lasts until the thread's next failure or its end. Every call in this header sets it, except those
 * that may not allocate: the signal-safe ones and sigwalk_label_set(). Allowed in the callback.
 * From release 0.2. */
SIGWALK_API const char *sigwalk_last_error(void);

/* Stops sampling until sigwalk_resume(). Time spent paused is left out of the profile, and pausing
 * twice changes nothing. Returns 0, or -ESRCH when the sampler is not running. */
SIGWALK_API int sigwalk_pause(void);

/* Goes on sampling after sigwalk_pause(), and otherwise changes nothing. Returns as that does. */
SIGWALK_API int sigwalk_resume(void);

/* Returns once all earlier samples are delivered: 0, -ESRCH, or the error from writing. */
SIGWALK_API int sigwalk_flush(void);

/* Flushes, then frees the timers, the writer thread and the file. Returns as sigwalk_flush(). */
SIGWALK_API int sigwalk_stop(void);

/* Samples the calling thread from now on, without waiting for the next scan of threads, gives it
 * an alternate signal stack, and accounts for its time exactly when it ends. Call it first in
 * threads that are short-lived or short of stack. It holds for later starts too. Returns 0, or
 * -EAGAIN when the kernel refuses a timer. */
SIGWALK_API int sigwalk_thread_register(void);

/* The signal that the sampler uses, or 0 before the first start. A thread that blocks it is not
 * sampled, and it must be left out of sets given to sigwait or signalfd. Signal-safe. */
SIGWALK_API int sigwalk_signal(void);

/* Sets a label on the calling thread's later samples; a null value removes it. Both strings are
 * copied. Takes no lock and makes no system call, and works whether or not the sampler runs.
 * Returns 0, -EINVAL, -E2BIG for too long a string, or -ENOSPC past SIGWALK_MAX_LABELS or
 * 8,192 live threads with labels. */
SIGWALK_API int sigwalk_label_set(const char *key, const char *value);

/* A metric of the program's own, such as the bytes that its allocator hands out. From release 0.2.
 */
struct sigwalk_metric {
    size_t size;
    const char *name; /* what `report --value` calls it: up to 31 letters, digits, '-' and '_' */
    const char *unit; /* "bytes", "nanoseconds", "count" or any other such word */
    uint64_t period;  /* how much of the unit one sample is to stand for; 0 records every event */
    const char *live_name; /* for what has not been released, or NULL to follow no blocks */
};

/* Defines a metric. Returns its id, which lasts for ever and is the same for the same definition;
 * -EINVAL; -EEXIST for a name that is taken; or -ENOSPC past 20 metrics. The sampler need not be
 * running. */
SIGWALK_API int sigwalk_metric_define(const struct sigwalk_metric *metric);

/* Counts `amount` against the caller's stack. If the metric has a period, a smaller amount is
 * sampled at random and scaled, and costs no walk otherwise. `leaf` is the name of an innermost
 * frame, such as a type, or NULL. With a `block` other than 0, such as an address, the amount is
 * live until that is released.
 *
 * Returns 1 if it was recorded; 0 if it was not sampled, or the sampler is paused or not running;
 * or -EINVAL. Signal-safe: it allocates nothing, takes no lock and keeps errno. */
SIGWALK_API int sigwalk_event_record(int metric, uint64_t amount, const char *leaf, uint64_t block);

/* Ends a block, from any thread, before its number is used again. Call it only for a block whose
 * event returned 1: others do no harm, but each takes room in the capture. Returns 0 or -EINVAL.
 * Signal-safe. If the queue is full, it waits for up to a second. */
SIGWALK_API int sigwalk_event_release(int metric, uint64_t block);

/* Counts since the last start. After a pause and a flush, or a stop, written + dropped = taken. */
struct sigwalk_counters {
    size_t size;
    uint64_t taken;
    uint64_t written;
    uint64_t dropped;
    uint64_t truncated;
    uint64_t threads_without_timer;
};

/* Fills `counters`, whose size the caller has set. Returns 0 or -EINVAL. Signal-safe, and allowed
 * in the callback. */
SIGWALK_API int sigwalk_get_counters(struct sigwalk_counters *counters);

#ifdef __cplusplus
}
#endif

#endif
