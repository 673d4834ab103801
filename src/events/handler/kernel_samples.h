/* Samples with the kernel's frames. Each overflow of a perf event leaves its call chain in the
 * ring, and all those in one system call share the signal that comes as the call returns. */
#ifndef EVENTS_HANDLER_KERNEL_SAMPLES_H
#define EVENTS_HANDLER_KERNEL_SAMPLES_H

#include "events/handler/events.h"

/* Only says whether there is a sample. The weights are taken as the chains are submitted. */
uint64_t weigh_kernel_chains(struct events *events, const struct source *source,
                             struct thread_slot *slot, uint64_t cpu_ns, const char *thread_name);

void submit_kernel_chains(struct events *events, const struct source *source,
                          struct thread_slot *slot, const struct walked_sample *sample);

#endif
