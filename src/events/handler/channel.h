/* All that passes from the threads that take samples to the writer. */
#ifndef EVENTS_HANDLER_CHANNEL_H
#define EVENTS_HANDLER_CHANNEL_H

#include "events/handler/collector_link.h"

/* The writer is a thread of this process, or else the collector in `sigwalk record`. */
struct channel {
    struct queue queue;
    struct channel_counters *counters;
    struct collector_link *link; /* NULL without a collector */
    atomic_uint alarm;           /* a futex: 1 asks this process's writer thread to wake */
    /* Where the queue and `counters` point without a collector. */
    struct queue_positions own_positions;
    struct channel_counters own_counters;
    struct metric_info metrics[MAX_METRICS];
};

/* Whether an event would be kept now. Only a collector ever says no. */
enum gate channel_gate(const struct channel *channel);

/* Queues an event, or counts it as dropped and returns false. */
bool channel_submit(struct channel *channel, const struct event *event,
                    const struct sigwalk_frame *frames, const struct label *labels);

/* Queues an event that has no frames and that is not counted. False if there is no room. */
bool channel_try_submit(struct channel *channel, const struct event *event);

/* Tells a collector of the metrics that may never have an event. */
void channel_declare_metrics(struct channel *channel);

/* Queues weight that no sample stands for, under the thread's start routine if that is known.
 * `slot` and `name` may be NULL. */
void channel_submit_unsampled(struct channel *channel, uint8_t metric, uint64_t weight,
                              const struct thread_slot *slot, const char name[THREAD_NAME_SIZE]);

void channel_wake_writer(struct channel *channel);

#endif
