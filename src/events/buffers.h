/* The memory that a recording samples into: the queue and the workspaces. */
#ifndef EVENTS_BUFFERS_H
#define EVENTS_BUFFERS_H

#include "events/handler/events.h"

/* These return false if there is no memory. Workspaces have room for stacks of `depth` frames. */
bool workspaces_map(struct events *events, size_t depth, bool has_kernel_frames);
void workspaces_unmap(struct events *events);

/* The queue, when no collector provides it. */
bool own_queue_map(struct channel *channel);
void own_queue_unmap(struct channel *channel);

/* Stops sampling, and waits for the handlers that are using the buffers. Returns false if one is
 * still running after `timeout_ms`, as when a debugger holds it. */
bool buffers_quiesce(struct events *events, uint64_t timeout_ms);

/* Keeps the releases of blocks out of the queue, and waits for those that are under way. */
void buffers_refuse_changes(struct events *events);

#endif
