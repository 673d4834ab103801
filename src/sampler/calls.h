/* How code that the host runs, such as a wrapper or a JVMTI callback, records an event. Each call
 * works on any thread at any time, and does nothing unless the recording has the metric. */
#ifndef SAMPLER_CALLS_H
#define SAMPLER_CALLS_H

#include "events/handler/called_event.h"

/* The metric's period, or 0 unless it is being recorded. A pause does not change it. */
uint64_t sampler_period(uint8_t metric);

/* What a call of this amount is to weigh. It is 0 for most that are below the period. */
uint64_t sampler_weigh(uint8_t metric, uint64_t amount);

/* A leaf that shows as `text`, such as a class. Keep it, rather than make it for each event. */
struct sigwalk_frame sampler_named_leaf(const char *text);

uint64_t sampler_record_from(const struct called_event *event,
                             const struct cpu_registers *registers);

/* Records the event, with a stack that starts at the caller of the function that calls this.
 * Returns the weight that was recorded, or 0, and then no block has begun. */
static inline __attribute__((always_inline)) uint64_t
sampler_record(const struct called_event *event)
{
    struct cpu_registers registers;
    cpu_capture(&registers);
    return sampler_record_from(event, &registers);
}

/* Sets what a block holds from now on: a tentative one has proved live, or part of one has gone. */
void sampler_change_block(uint8_t metric, uint64_t id, uint64_t weight);

static inline void sampler_release_block(uint8_t metric, uint64_t id)
{
    sampler_change_block(metric, id, 0);
}

#endif
