#include "writer/event_sample.h"

#include <string.h>

/* A few slow walks are usual, when pages are touched for the first time. */
enum { LEAST_BACKOFFS = 10, SAMPLES_PER_BACKOFF = 50 };

static size_t remove_hidden_frames(struct sigwalk_frame *frames, size_t count,
                                   struct hidden_code hidden)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (frames[i].kind != SIGWALK_FRAME_NATIVE || frames[i].pc < hidden.start ||
            frames[i].pc >= hidden.end)
            frames[kept++] = frames[i];
    return kept;
}

void sample_from_event(struct labelled_sample *result, struct event *event,
                       const struct metric_info *metric, struct hidden_code hidden)
{
    struct sigwalk_frame *frames = (struct sigwalk_frame *)(event + 1);
    size_t count = remove_hidden_frames(frames, event->frame_count, hidden);
    struct label *labels =
        memmove(frames + count, frames + event->frame_count, event->label_count * sizeof *labels);
    event->frame_count = (uint32_t)count;
    for (size_t i = 0; i < event->label_count; i++) {
        labels[i].key[sizeof labels[i].key - 1] = labels[i].value[sizeof labels[i].value - 1] =
            '\0';
        result->pairs[2 * i] = labels[i].key;
        result->pairs[2 * i + 1] = labels[i].value;
    }
    event->thread_name[THREAD_NAME_SIZE - 1] = '\0';
    result->sample = (struct sigwalk_sample){
        .size = sizeof result->sample,
        .kind = event->kind,
        .tid = event->tid,
        .thread_name = event->thread_name,
        .time_ns = event->time_ns,
        .metric = metric->name,
        .unit = metric->unit,
        .weight = event->weight,
        .frames = frames,
        .frame_size = sizeof *frames,
        .frame_count = count,
        .stop = event->stop,
        .labels = result->pairs,
        .label_count = event->label_count,
        .amount = event->amount,
        .block = event->id,
    };
}

static struct encoder_metric live_metric(const struct metric_info *metric)
{
    return (struct encoder_metric){metric->live_name, metric->unit, metric->period,
                                   metric->series | 1};
}

static void encode_block(struct encoder *encoder, struct sigwalk_sample sample,
                         const struct event *event, const struct metric_info *metric)
{
    struct encoder_metric live = live_metric(metric);
    sample.weight = event->is_tentative ? 0 : event->weight;
    encoder_add_block(encoder, &live, event->id, &sample);
}

void encode_sample(struct encoder *encoder, const struct sigwalk_sample *sample,
                   const struct event *event, const struct metric_info *metric)
{
    encoder_add_sample(encoder, sample, metric->period);
    if (event->id && metric->live_name[0])
        encode_block(encoder, *sample, event, metric);
}

void encode_block_change(struct encoder *encoder, const struct event *event,
                         const struct metric_info *metric)
{
    struct encoder_metric live = live_metric(metric);
    if (metric->live_name[0])
        encoder_change_block(encoder, &live, event->id, event->weight, event->time_ns);
}

struct restatement {
    struct encoder *encoder;
    const struct metric_info *metrics;
};

static void restate(struct event *event, void *data)
{
    const struct restatement *to = data;
    struct labelled_sample made;
    sample_from_event(&made, event, &to->metrics[event->metric], (struct hidden_code){0});
    encode_block(to->encoder, made.sample, event, &to->metrics[event->metric]);
}

void encode_held_blocks(struct encoder *encoder, struct ledger *ledger,
                        const struct metric_info metrics[MAX_METRICS])
{
    ledger_visit(ledger, restate, &(struct restatement){encoder, metrics});
    if (ledger->is_incomplete)
        encoder_add_note(encoder, "some blocks from before this file are not shown as live: "
                                  "there was no memory to keep their stacks");
}

void encode_called_metrics(struct encoder *encoder, const struct metric_info metrics[MAX_METRICS])
{
    for (const struct metric_info *metric = &metrics[METRIC_NATIVEMEM];
         metric < metrics + MAX_METRICS; metric++) {
        if (!__atomic_load_n(&metric->name[0], __ATOMIC_ACQUIRE))
            continue;
        struct encoder_metric live = live_metric(metric);
        encoder_add_metric(encoder,
                           &(struct encoder_metric){metric->name, metric->unit, metric->period, 0});
        if (metric->live_name[0])
            encoder_add_metric(encoder, &live);
    }
}

static uint64_t growth(uint64_t *before, _Atomic uint64_t *counter)
{
    uint64_t added = atomic_load(counter) - *before;
    *before += added;
    return added;
}

const char *encode_counters(struct encoder *encoder, struct channel_counters *counters,
                            struct encoder_counters *reported)
{
    struct encoder_counters added = {
        .dropped = growth(&reported->dropped, &counters->dropped),
        .walk_ns = growth(&reported->walk_ns, &counters->walk_ns),
        .reentries = growth(&reported->reentries, &counters->reentries),
        .backoffs = growth(&reported->backoffs, &counters->backoffs),
    };
    encoder_add_counters(encoder, &added);
    bool is_many = reported->backoffs >= LEAST_BACKOFFS &&
                   reported->backoffs > atomic_load(&counters->taken) / SAMPLES_PER_BACKOFF;
    return added.backoffs && is_many ? "walks were too slow or too many, so the rate backed "
                                       "off; weights are still right"
                                     : NULL;
}
