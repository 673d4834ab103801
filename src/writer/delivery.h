/* Takes samples from the queue to the capture and the callback. For the writer thread. */
#ifndef WRITER_DELIVERY_H
#define WRITER_DELIVERY_H

#include "sampler/sampler.h"

/* Zeroes the counters. `setup` is kept. */
void delivery_begin(const struct sampler_setup *setup);

/* A new file needs the notes again. */
void delivery_begin_file(void);

/* Delivers what was queued before the call. */
void delivery_drain(void);

/* These drain, and then write. With `is_thorough`, and at the end, they wait a little for records
 * that a preempted handler is still filling. They return 0 or a negative errno. */
int delivery_flush(bool is_thorough);
int delivery_end_stream(uint64_t cpu_ns_at_exec);

/* Any thread; signal-safe. */
void delivery_get_counters(struct sigwalk_counters *counters);

#endif
