/* The record of any event, and the metrics that events measure. */
#ifndef EVENTS_HANDLER_EVENT_H
#define EVENTS_HANDLER_EVENT_H

#include "threads/handler/label_table.h"
#include "threads/handler/slot.h"

enum { MAX_METRICS = 32, METRIC_NAME_SIZE = 32, QUEUE_SIZE = 8 << 20 };

struct metric_info {
    char name[METRIC_NAME_SIZE];
    char unit[METRIC_NAME_SIZE];
    uint64_t period; /* how much of the unit one sample stands for, on average */
};

/* In the queue, its frames follow it, and then its labels. */
struct event {
    uint8_t kind; /* enum sigwalk_sample_kind */
    uint8_t stop; /* enum sigwalk_reason */
    uint8_t label_count;
    uint8_t metric; /* an index into the channel's table */
    uint32_t frame_count;
    int32_t tid;
    uint64_t time_ns, weight;
    char thread_name[THREAD_NAME_SIZE];
};

struct channel_counters {
    _Atomic uint64_t taken, dropped, truncated, walk_ns, reentries, backoffs, unarmed_threads;
    _Atomic uint64_t dropped_weight[MAX_METRICS];
};

#endif
