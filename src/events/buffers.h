/* The memory that a recording samples into: the queue and the workspaces. */
#ifndef EVENTS_BUFFERS_H
#define EVENTS_BUFFERS_H

#include "events/handler/events.h"

/* With room for stacks of `depth` frames. False if there is no memory. */
bool buffers_map(struct events *events, size_t depth);
void buffers_unmap(struct events *events);

/* Gives the queue its usual pages, so that later samples take no page faults there. */
void buffers_populate(struct events *events);

/* Stops sampling, and waits for the handlers that are using the buffers. Returns false if one is
 * still running after `timeout_ms`, as when a debugger holds it. */
bool buffers_quiesce(struct events *events, uint64_t timeout_ms);

#endif
