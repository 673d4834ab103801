#include "writer/delivery.h"

#include "os/handler/kernel.h"
#include "os/notes.h"

#include <errno.h>
#include <string.h>

enum { PATIENCE_MS = 1000 };

void delivery_begin(struct delivery *delivery, const struct recording_setup *setup,
                    struct channel *channel, struct output *output)
{
    delivery->setup = setup;
    delivery->channel = channel;
    delivery->output = output;
    delivery->reported = (struct encoder_counters){0};
    delivery->notes_written = 0;
    atomic_store(&delivery->written, 0);
    atomic_store(&delivery->lost, 0);
    channel->counters = (struct channel_counters){0};
}

static size_t remove_hidden_frames(const struct recording_setup *setup,
                                   struct sigwalk_frame *frames, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (frames[i].kind != SIGWALK_FRAME_NATIVE || frames[i].pc < setup->hidden_start ||
            frames[i].pc >= setup->hidden_end)
            frames[kept++] = frames[i];
    return kept;
}

static void deliver(struct delivery *delivery, struct encoder *encoder, struct event *event)
{
    const struct recording_setup *setup = delivery->setup;
    const struct metric_info *metric = &delivery->channel->metrics[event->metric];
    struct sigwalk_frame *frames = (struct sigwalk_frame *)(event + 1);
    const struct label *labels = (const struct label *)(frames + event->frame_count);
    const char *pairs[2 * SIGWALK_MAX_LABELS];
    for (size_t i = 0; i < event->label_count; i++) {
        pairs[2 * i] = labels[i].key;
        pairs[2 * i + 1] = labels[i].value;
    }
    event->thread_name[THREAD_NAME_SIZE - 1] = '\0';

    struct sigwalk_sample sample = {
        .size = sizeof sample,
        .kind = event->kind,
        .tid = event->tid,
        .thread_name = event->thread_name,
        .time_ns = event->time_ns,
        .metric = metric->name,
        .unit = metric->unit,
        .weight = event->weight,
        .frames = frames,
        .frame_size = sizeof *frames,
        .frame_count = remove_hidden_frames(setup, frames, event->frame_count),
        .stop = event->stop,
        .labels = pairs,
        .label_count = event->label_count,
    };
    if (encoder)
        encoder_add_sample(encoder, &sample, metric->period);
    if (setup->callback)
        setup->callback(&sample, setup->callback_data);
    if (!encoder && event->kind == SIGWALK_SAMPLE_TAKEN)
        atomic_fetch_add(&delivery->written, 1);
}

static void deliver_dropped_weight(struct delivery *delivery, struct encoder *encoder)
{
    struct channel *channel = delivery->channel;
    for (uint8_t metric = 0; metric < channel->metric_count; metric++) {
        struct event event = {.kind = SIGWALK_SAMPLE_DROPPED, .metric = metric};
        event.weight = atomic_exchange(&channel->counters.dropped_weight[metric], 0);
        if (event.weight == 0)
            continue;
        event.time_ns = read_clock(CLOCK_MONOTONIC);
        deliver(delivery, encoder, &event);
    }
}

static void drain_to(struct delivery *delivery, struct encoder *encoder, bool is_thorough)
{
    struct queue *queue = &delivery->channel->queue;
    uint64_t end = atomic_load(&queue->head);
    for (int patience = is_thorough ? PATIENCE_MS : 0; atomic_load(&queue->tail) < end;) {
        struct event *event = queue_peek(queue);
        if (event) {
            deliver(delivery, encoder, event);
            queue_pop(queue);
        } else if (patience-- > 0) {
            sleep_for(NS_PER_MS);
        } else {
            break;
        }
    }
    queue_rewind(queue);
    deliver_dropped_weight(delivery, encoder);
}

void delivery_drain(struct delivery *delivery)
{
    drain_to(delivery, output_encoder(delivery->output), false);
}

static uint64_t growth(uint64_t *before, _Atomic uint64_t *counter)
{
    uint64_t added = atomic_load(counter) - *before;
    *before += added;
    return added;
}

static void add_counters_and_notes(struct delivery *delivery, struct encoder *encoder)
{
    struct channel_counters *counters = &delivery->channel->counters;
    struct encoder_counters *reported = &delivery->reported;
    struct encoder_counters added = {
        .dropped = growth(&reported->dropped, &counters->dropped),
        .walk_ns = growth(&reported->walk_ns, &counters->walk_ns),
        .reentries = growth(&reported->reentries, &counters->reentries),
        .backoffs = growth(&reported->backoffs, &counters->backoffs),
    };
    encoder_add_counters(encoder, &added);
    if (added.backoffs)
        notes_add("some walks were slow for this interval, so the rate backed off; weights are "
                  "still right");
    for (; note_at(delivery->notes_written); delivery->notes_written++)
        encoder_add_note(encoder, note_at(delivery->notes_written));
}

static int count_outcome(struct delivery *delivery, struct encoder *encoder, int result)
{
    struct encoder_tally tally = encoder_take_tally(encoder);
    atomic_fetch_add(&delivery->written, tally.written);
    atomic_fetch_add(&delivery->lost, tally.lost);
    if (result == 0)
        return 0;
    /* If the disk recovers, the capture learns what it missed. A callback missed nothing. */
    struct channel *channel = delivery->channel;
    for (size_t i = 0; !delivery->setup->callback && i < channel->metric_count; i++)
        if (strcmp(channel->metrics[i].name, "cpu") == 0)
            atomic_fetch_add(&channel->counters.dropped_weight[i], tally.lost_cpu_ns);
    notes_add("samples were dropped: writing the capture failed (%s)",
              result == -ENOSPC ? "the disk is full" : "an error from the file");
    delivery->notes_written = 0;
    return result;
}

static struct encoder *gather_everything(struct delivery *delivery, bool is_thorough)
{
    struct encoder *encoder = output_encoder(delivery->output);
    drain_to(delivery, encoder, is_thorough);
    if (encoder)
        add_counters_and_notes(delivery, encoder);
    return encoder;
}

int delivery_flush(struct delivery *delivery, bool is_thorough)
{
    struct encoder *encoder = gather_everything(delivery, is_thorough);
    return encoder ? count_outcome(delivery, encoder, encoder_flush(encoder)) : 0;
}

int delivery_end_stream(struct delivery *delivery, uint64_t cpu_ns_at_exec)
{
    struct encoder *encoder = gather_everything(delivery, true);
    if (!encoder)
        return 0;
    return count_outcome(delivery, encoder, encoder_finish_for_exec(encoder, cpu_ns_at_exec));
}

void delivery_rotate(struct delivery *delivery)
{
    delivery_end_stream(delivery, 0);
    output_rotate(delivery->output);
    delivery->notes_written = 0; /* each file gets them all */
}
