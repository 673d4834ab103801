#include "writer/delivery.h"

#include "os/handler/kernel.h"
#include "os/notes.h"
#include "walk/walker.h"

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
    ledger_clear(&delivery->ledger);
    atomic_store(&delivery->written, 0);
    atomic_store(&delivery->lost, 0);
}

static void deliver(struct delivery *delivery, struct encoder *encoder, struct event *event)
{
    const struct recording_setup *setup = delivery->setup;
    const struct metric_info *metric = &delivery->channel->metrics[event->metric];
    struct labelled_sample made;
    sample_from_event(&made, event, metric, setup->hidden);
    if (event->id && metric->live_name[0] && setup->options.loop_ns)
        ledger_apply(&delivery->ledger, event);
    if (event->kind == EVENT_BLOCK_CHANGE) {
        if (encoder)
            encode_block_change(encoder, event, metric);
        return;
    }
    if (encoder)
        encode_sample(encoder, &made.sample, event, metric);
    if (setup->callback)
        setup->callback(&made.sample, setup->callback_data);
    if (!encoder && event->kind == SIGWALK_SAMPLE_TAKEN)
        atomic_fetch_add(&delivery->written, 1);
}

static void deliver_dropped_weight(struct delivery *delivery, struct encoder *encoder)
{
    struct channel *channel = delivery->channel;
    for (size_t metric = 0; metric < MAX_METRICS; metric++) {
        struct event event = {.kind = SIGWALK_SAMPLE_DROPPED, .metric = (uint8_t)metric};
        event.weight = atomic_exchange(&channel->counters->dropped_weight[metric], 0);
        if (event.weight == 0)
            continue;
        event.time_ns = read_clock(CLOCK_MONOTONIC);
        deliver(delivery, encoder, &event);
    }
}

static void drain_to(struct delivery *delivery, struct encoder *encoder, bool is_thorough)
{
    struct queue *queue = &delivery->channel->queue;
    uint64_t end = atomic_load(&queue->at->head);
    for (int patience = is_thorough ? PATIENCE_MS : 0; atomic_load(&queue->at->tail) < end;) {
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

static void add_counters_and_notes(struct delivery *delivery, struct encoder *encoder)
{
    encode_called_metrics(encoder, delivery->channel->metrics);
    const char *warning =
        encode_counters(encoder, delivery->channel->counters, &delivery->reported);
    if (warning)
        notes_add("%s", warning);
    for (size_t i = 0; walk_warning(i); i++)
        notes_add("%s", walk_warning(i));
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
    for (size_t i = 0; !delivery->setup->callback && i < MAX_SOURCES; i++)
        if (strcmp(channel->metrics[i].name, "cpu") == 0)
            atomic_fetch_add(&channel->counters->dropped_weight[i], tally.lost_cpu_ns);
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
    struct encoder *encoder = output_encoder(delivery->output);
    if (encoder)
        encode_held_blocks(encoder, &delivery->ledger, delivery->channel->metrics);
    delivery->notes_written = 0; /* each file gets them all */
}
