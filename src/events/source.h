/* What sends a thread its signals: a timer, a perf event, or the writer thread. */
#ifndef EVENTS_SOURCE_H
#define EVENTS_SOURCE_H

#include "events/handler/events.h"
#include "options/event_types.h"
#include "options/options.h"

/* Checks that the event can be had, and takes its signal. Returns 0 or a negative errno. */
int source_prepare(const struct options *options, char error[OPTION_ERROR_SIZE]);

const struct event_type *source_event(void);

/* The signal of the last source prepared, or 0. */
int source_signal(void);

/* These need the registry's lock. Arming returns 0 or a negative errno. */
int source_arm(struct thread_slot *slot);
void source_disarm(struct thread_slot *slot);

/* For SOURCE_WRITER: signals the thread if it has run since the last time. */
void source_signal_thread(struct thread_slot *slot);

#endif
