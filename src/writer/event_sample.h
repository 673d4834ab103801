/* Turns what a channel holds into what an encoder or a callback takes. The writer thread and the
 * collector share it. */
#ifndef WRITER_EVENT_SAMPLE_H
#define WRITER_EVENT_SAMPLE_H

#include "capture/write/encoder.h"
#include "writer/ledger.h"

/* Code whose frames are left out of stacks. */
struct hidden_code {
    uint64_t start, end;
};

struct labelled_sample {
    struct sigwalk_sample sample;
    const char *pairs[2 * SIGWALK_MAX_LABELS];
};

/* Takes the hidden frames out of the event. The sample points into that, and into the metric. */
void sample_from_event(struct labelled_sample *result, struct event *event,
                       const struct metric_info *metric, struct hidden_code hidden);

/* Adds the sample that was made from `event`, and the block that it begins. */
void encode_sample(struct encoder *encoder, const struct sigwalk_sample *sample,
                   const struct event *event, const struct metric_info *metric);

void encode_block_change(struct encoder *encoder, const struct event *event,
                         const struct metric_info *metric);

/* Begins a stream with the blocks that earlier ones left. */
void encode_held_blocks(struct encoder *encoder, struct ledger *ledger,
                        const struct metric_info metrics[MAX_METRICS]);

/* So that a recording in which nothing waited or leaked can say so. */
void encode_called_metrics(struct encoder *encoder, const struct metric_info metrics[MAX_METRICS]);

/* Adds what the counters have grown by since `reported`. Returns a warning to add, or NULL. */
const char *encode_counters(struct encoder *encoder, struct channel_counters *counters,
                            struct encoder_counters *reported);

#endif
