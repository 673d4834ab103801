/* Turns what a channel holds into what an encoder or a callback takes. The writer thread and the
 * collector share it. */
#ifndef WRITER_EVENT_SAMPLE_H
#define WRITER_EVENT_SAMPLE_H

#include "capture/write/encoder.h"
#include "events/handler/event.h"

/* Code whose frames are left out of stacks. */
struct hidden_code {
    uint64_t start, end;
};

struct labelled_sample {
    struct sigwalk_sample sample;
    const char *pairs[2 * SIGWALK_MAX_LABELS];
};

/* The sample points into the event, which it may change, and into the metric. */
void sample_from_event(struct labelled_sample *result, struct event *event,
                       const struct metric_info *metric, struct hidden_code hidden);

/* Adds what the counters have grown by since `reported`. Returns a warning to add, or NULL. */
const char *encode_counters(struct encoder *encoder, struct channel_counters *counters,
                            struct encoder_counters *reported);

#endif
