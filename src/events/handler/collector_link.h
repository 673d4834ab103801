/* What a process keeps to itself about its channel to `sigwalk record`. */
#ifndef EVENTS_HANDLER_COLLECTOR_LINK_H
#define EVENTS_HANDLER_COLLECTOR_LINK_H

#include "events/handler/arena.h"

/* The kernel zeroes it in the child of any fork, which so cannot write to its parent's channel. */
struct collector_link {
    _Atomic(struct arena_header *) arena; /* NULL unless the channel is open */
    struct channel_header *header;
    atomic_uint frame_indexes_taken, warnings_sent;
    /* A bit for each id that has been defined. */
    _Atomic uint64_t metrics[1], runtimes[1], modules[MAX_MODULE_ID / 64], names[MAX_NAME_ID / 64];
};

void wake_collector(struct arena_header *arena);

/* True once the recording's time is up, or its collector has died. */
bool collector_has_stopped(const struct arena_header *arena);

/* Queues the definitions that the event needs and the collector lacks. False if they do not fit. */
bool link_define(struct collector_link *link, struct queue *queue, const struct event *event,
                 const struct metric_info *metric, const struct sigwalk_frame *frames);

/* Gives the walker any CFI that the collector has sent since the last call. */
void link_take_frame_indexes(struct collector_link *link);

void link_send_module(struct collector_link *link, struct queue *queue, uint32_t id);
void link_send_note(struct collector_link *link, struct queue *queue, const char *text);

/* Sends the next of the plug-ins' warnings, if there is one. */
void link_send_warnings(struct collector_link *link, struct queue *queue);

#endif
