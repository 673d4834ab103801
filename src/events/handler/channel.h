/* All that passes from the threads that take samples to the writer. */
#ifndef EVENTS_HANDLER_CHANNEL_H
#define EVENTS_HANDLER_CHANNEL_H

#include "events/handler/queue.h"
#include "threads/handler/label_table.h"
#include "threads/handler/slot.h"

enum { MAX_METRICS = 32, METRIC_NAME_SIZE = 32, QUEUE_SIZE = 8 << 20 };

/* The writer is woken at this sample, to do work that a shorter process would never earn back. */
enum { WARM_UP_SAMPLES = 3 };

struct metric_info {
    char name[METRIC_NAME_SIZE];
    char unit[METRIC_NAME_SIZE];
    uint64_t period; /* how much of the unit one sample stands for, on average */
};

/* The record of any event. In the queue, its frames follow it, and then its labels. */
struct event {
    uint64_t time_ns, weight;
    int32_t tid;
    uint32_t frame_count;
    uint8_t kind; /* enum sigwalk_sample_kind */
    uint8_t stop; /* enum sigwalk_reason */
    uint8_t label_count;
    uint8_t metric; /* an index into the channel's table */
    char thread_name[THREAD_NAME_SIZE];
};

struct channel_counters {
    _Atomic uint64_t taken, dropped, truncated, walk_ns, reentries, backoffs, unarmed_threads;
    _Atomic uint64_t dropped_weight[MAX_METRICS];
};

struct channel {
    struct queue queue;
    atomic_uint alarm; /* a futex: 1 asks the writer to wake */
    struct channel_counters counters;
    uint8_t metric_count;
    struct metric_info metrics[MAX_METRICS];
};

/* Queues an event, or counts it as dropped. */
void channel_submit(struct channel *channel, const struct event *event,
                    const struct sigwalk_frame *frames, const struct label *labels);

/* Queues weight that no sample stands for, under the thread's start routine if that is known.
 * `slot` and `name` may be NULL. */
void channel_submit_unsampled(struct channel *channel, uint8_t metric, uint64_t weight,
                              const struct thread_slot *slot, const char name[THREAD_NAME_SIZE]);

void channel_wake_writer(struct channel *channel);

#endif
