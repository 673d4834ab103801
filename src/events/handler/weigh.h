/* The measures that samples are weighed by, as functions for a struct source_type. */
#ifndef EVENTS_HANDLER_WEIGH_H
#define EVENTS_HANDLER_WEIGH_H

#include "events/handler/events.h"

/* Raises a counter to `now`, and returns by how much. Whoever gets an amount must report it. */
uint64_t claim_up_to(_Atomic uint64_t *counted, uint64_t now);

/* The CPU time that the thread has used since its last sample. */
void start_cpu_time(const struct source *source, struct thread_slot *slot, uint64_t cpu_ns);
uint64_t weigh_cpu_time(struct events *events, const struct source *source,
                        struct thread_slot *slot, uint64_t cpu_ns, const char *thread_name);
uint64_t claim_cpu_time(struct events *events, const struct source *source,
                        struct thread_slot *slot, uint64_t cpu_ns);

/* The longest stretch of CPU time that one sample may stand for. */
uint64_t longest_sample_ns(const struct source *source);

/* The period of a perf event, for each time that it has overflowed since the last sample. */
void start_overflows(const struct source *source, struct thread_slot *slot, uint64_t cpu_ns);
uint64_t weigh_overflows(struct events *events, const struct source *source,
                         struct thread_slot *slot, uint64_t cpu_ns, const char *thread_name);

#endif
