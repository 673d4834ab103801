#include "writer/event_sample.h"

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
    struct label *labels = (struct label *)(frames + event->frame_count);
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
        .frame_count = remove_hidden_frames(frames, event->frame_count, hidden),
        .stop = event->stop,
        .labels = result->pairs,
        .label_count = event->label_count,
    };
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
    return added.backoffs && is_many ? "some walks were slow for this interval, so the rate backed "
                                       "off; weights are still right"
                                     : NULL;
}
