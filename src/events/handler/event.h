/* The record of any event, and the metrics that events measure. */
#ifndef EVENTS_HANDLER_EVENT_H
#define EVENTS_HANDLER_EVENT_H

#include "threads/handler/label_table.h"
#include "threads/handler/slot.h"

enum { MAX_METRICS = 32, METRIC_NAME_SIZE = 32, QUEUE_SIZE = 8 << 20 };

/* The metrics of the sources come first. These follow: the host's own calls cause their events. */
enum {
    METRIC_NATIVEMEM = MAX_SOURCES,
    METRIC_ALLOC,
    METRIC_LOCK,
    METRIC_NATIVELOCK,
    FIRST_EMBEDDER_METRIC
};

/* One that is not in use has no name. */
struct metric_info {
    char name[METRIC_NAME_SIZE];
    char unit[METRIC_NAME_SIZE];
    uint64_t period; /* how much of the unit one sample stands for, on average */
    /* If its events begin blocks: the name for what is still held, and a random number that all
     * streams of this process's recording share. */
    char live_name[METRIC_NAME_SIZE];
    uint64_t series;
};

/* A kind of event that is no sample: `weight` is what the block `id` holds from now on. */
enum { EVENT_BLOCK_CHANGE = 0x40 };

/* In the queue, its frames follow it, and then its labels. */
struct event {
    uint8_t kind; /* enum sigwalk_sample_kind, or EVENT_BLOCK_CHANGE */
    uint8_t stop; /* enum sigwalk_reason */
    uint8_t label_count;
    uint8_t metric; /* an index into the channel's table */
    uint32_t frame_count;
    int32_t tid;
    uint8_t is_tentative; /* its block holds nothing until it is changed */
    uint64_t time_ns, weight;
    uint64_t amount; /* of the one allocation or wait that was sampled, or 0 */
    uint64_t id;     /* of the block that it begins, or 0 */
    char thread_name[THREAD_NAME_SIZE];
};

struct channel_counters {
    _Atomic uint64_t taken, dropped, truncated, walk_ns, reentries, backoffs, unarmed_threads;
    _Atomic uint64_t dropped_weight[MAX_METRICS];
};

#endif
