/* An event source: what causes samples, and what each of them weighs. */
#ifndef EVENTS_HANDLER_SOURCE_H
#define EVENTS_HANDLER_SOURCE_H

#include "options/event_types.h"
#include "options/options.h"
#include "threads/handler/slot.h"

struct events;
struct source;
struct walked_sample;

/* Each function is optional. Those that take a slot, except `weigh`, are called with the registry's
 * lock held, and `cpu_ns` is that thread's CPU clock. */
struct source_type {
    /* Checks that the event can be had. Returns 0 or a negative errno. */
    int (*prepare)(struct source *source, char error[OPTION_ERROR_SIZE]);

    /* Starts and stops a thread's signals. Arming returns 0 or a negative errno. */
    int (*arm)(const struct source *source, struct thread_slot *slot);
    void (*disarm)(const struct source *source, struct thread_slot *slot);
    const char *arming_failure; /* the warning for when the kernel refuses a thread */

    /* In the signal handler: stops the calling thread's signals, as nobody wants more samples. */
    void (*silence)(const struct source *source, struct thread_slot *slot);

    /* Leaves all of the thread's past out of the profile. */
    void (*start_counting)(const struct source *source, struct thread_slot *slot, uint64_t cpu_ns);

    /* In the signal handler: takes the weight of the sample, or returns 0 for none. */
    uint64_t (*weigh)(struct events *events, const struct source *source, struct thread_slot *slot,
                      uint64_t cpu_ns, const char *thread_name);

    /* In the signal handler: queues the sample, if that takes more than one event. */
    void (*submit)(struct events *events, const struct source *source, struct thread_slot *slot,
                   const struct walked_sample *sample);

    /* Takes all the weight that no sample has taken yet. */
    uint64_t (*claim_rest)(struct events *events, const struct source *source,
                           struct thread_slot *slot, uint64_t cpu_ns);

    /* On the writer thread: does what is due, and returns when to be called again. */
    uint64_t (*tick)(struct events *events, struct source *source, uint64_t now_ns);

    /* Whether it does nothing without `tick`. Under `sigwalk record` a host then gets a thread of
     * ours, which it otherwise lacks. If not, `arm`, `disarm` and `start_counting` must be
     * signal-safe. */
    bool needs_thread;
};

struct source {
    const struct source_type *type;
    uint8_t index; /* in the list, and in each slot's `sources` */
    uint8_t metric;
    bool is_inherited;     /* from a process that has prepared the same event */
    int signal;            /* that it sends, or 0 */
    uint64_t period;       /* in the metric's unit */
    uint64_t slow_walk_ns; /* a walk that takes longer makes the thread's rate back off */
    uint64_t first_tick_ns, last_tick_ns, next_tick_ns, tick_count; /* for `tick` to use */
    const struct event_type *event;
    uint64_t perf_flags;
    size_t perf_ring_size, page_size;
    uint32_t kernel_module; /* 0 unless its samples have kernel frames */
};

enum { COOKIE_GENERATION_SHIFT = 48 };
_Static_assert(MAX_SOURCES <= _Alignof(struct thread_slot), "an index fits below an address");

/* The value that a source's signals carry: the slot's address and generation, and the source. So
 * the handler needs no thread-local storage, and knows a stale or foreign signal. */
static inline uint64_t signal_cookie(const struct thread_slot *slot, unsigned source_index)
{
    return ((uintptr_t)slot + source_index) ^ (uint64_t)atomic_load(&slot->generation)
                                                  << COOKIE_GENERATION_SHIFT;
}

static inline struct thread_source *state_of(const struct source *source, struct thread_slot *slot)
{
    return &slot->sources[source->index];
}

#endif
