/* Perf events that signal a thread at each overflow. */
#ifndef EVENTS_PERF_EVENT_H
#define EVENTS_PERF_EVENT_H

#include "events/handler/events.h"
#include "options/event_types.h"
#include "options/options.h"

/* Finds out whether the kernel allows the event. Returns 0, or a negative errno with the cause
 * and the remedy in `error`. */
int perf_prepare(const struct event_type *event, uint64_t period, char error[OPTION_ERROR_SIZE]);

/* Returns 0 or a negative errno. */
int perf_attach(struct thread_slot *slot);
void perf_detach(struct thread_slot *slot);

#endif
