/* Takes events from the channel to the capture and the callback. For the writer thread. */
#ifndef WRITER_DELIVERY_H
#define WRITER_DELIVERY_H

#include "events/handler/channel.h"
#include "writer/output.h"

struct delivery {
    const struct recording_setup *setup;
    struct channel *channel;
    struct output *output;
    _Atomic uint64_t written, lost;   /* samples */
    struct encoder_counters reported; /* as much of the channel's as the capture has */
    size_t notes_written;
    struct ledger ledger; /* in a loop */
};

/* Zeroes the counters. The arguments are kept. */
void delivery_begin(struct delivery *delivery, const struct recording_setup *setup,
                    struct channel *channel, struct output *output);

#define FLUSH_INTERVAL_NS UINT64_C(100000000)

/* Delivers what was queued before the call. */
void delivery_drain(struct delivery *delivery);

/* These drain, and then write. With `is_thorough`, and at the end, they wait a little for records
 * that a preempted handler is still filling. They return 0 or a negative errno. */
int delivery_flush(struct delivery *delivery, bool is_thorough);
int delivery_end_stream(struct delivery *delivery, uint64_t cpu_ns_at_exec);

/* Ends the stream, and goes on in the next file. */
void delivery_rotate(struct delivery *delivery);

#endif
