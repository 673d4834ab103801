/* Arms a thread's timer or perf event. These are signal-safe, for adopt.c. */
#ifndef EVENTS_HANDLER_TRIGGERS_H
#define EVENTS_HANDLER_TRIGGERS_H

#include "events/handler/source.h"

/* The thread's handle is the timer's id. */
int timer_arm(const struct source *source, struct thread_slot *slot);
void timer_disarm(const struct source *source, struct thread_slot *slot);
void timer_silence(const struct source *source, struct thread_slot *slot);

/* Returns a descriptor, or a negative errno. */
int perf_open(const struct source *source, int32_t tid, uint64_t cookie, uint64_t more_flags);

/* The thread's handle is the event's ring. */
int perf_arm(const struct source *source, struct thread_slot *slot);
void perf_disarm(const struct source *source, struct thread_slot *slot);

#endif
