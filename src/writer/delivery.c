#include "writer/delivery.h"

#include "events/handler/events.h"
#include "os/handler/kernel.h"
#include "os/notes.h"
#include "writer/output.h"

#include <errno.h>
#include <string.h>

enum { PATIENCE_MS = 1000 };

static const struct sampler_setup *setup;
static _Atomic uint64_t written, lost;
static struct encoder_counters reported;
static size_t notes_written;

void delivery_begin(const struct sampler_setup *new_setup)
{
    _Atomic uint64_t *const counters[] = {&written,
                                          &lost,
                                          &sampling.taken,
                                          &sampling.dropped,
                                          &sampling.truncated,
                                          &sampling.walk_ns,
                                          &sampling.reentries,
                                          &sampling.backoffs,
                                          &sampling.unarmed_threads,
                                          &sampling.dropped_weight[0],
                                          &sampling.dropped_weight[1]};
    for (size_t i = 0; i < sizeof counters / sizeof counters[0]; i++)
        atomic_store(counters[i], 0);
    setup = new_setup;
    reported = (struct encoder_counters){0};
    delivery_begin_file();
}

void delivery_begin_file(void)
{
    notes_written = 0;
}

void delivery_get_counters(struct sigwalk_counters *counters)
{
    counters->written = atomic_load(&written);
    counters->dropped = atomic_load(&sampling.dropped) + atomic_load(&lost);
    counters->truncated = atomic_load(&sampling.truncated);
    counters->threads_without_timer = atomic_load(&sampling.unarmed_threads);
    counters->taken = atomic_load(&sampling.taken);
}

static size_t remove_hidden_frames(struct sigwalk_frame *frames, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (frames[i].kind != SIGWALK_FRAME_NATIVE || frames[i].pc < setup->hidden_start ||
            frames[i].pc >= setup->hidden_end)
            frames[kept++] = frames[i];
    return kept;
}

static void deliver(struct encoder *encoder, struct sample_head *head)
{
    struct sigwalk_frame *frames = (struct sigwalk_frame *)(head + 1);
    const struct label *labels = (const struct label *)(frames + head->frame_count);
    const char *pairs[2 * SIGWALK_MAX_LABELS];
    for (size_t i = 0; i < head->label_count; i++) {
        pairs[2 * i] = labels[i].key;
        pairs[2 * i + 1] = labels[i].value;
    }
    head->thread_name[THREAD_NAME_SIZE - 1] = '\0';

    const struct options *options = &setup->options;
    const char *time_metric = head->is_off_cpu ? "off-cpu" : "cpu";
    struct sigwalk_sample sample = {
        .size = sizeof sample,
        .kind = head->kind,
        .tid = head->tid,
        .thread_name = head->thread_name,
        .time_ns = head->time_ns,
        .metric = options->period ? options->event : time_metric,
        .unit = options->period ? "count" : "nanoseconds",
        .weight = head->weight,
        .frames = frames,
        .frame_size = sizeof *frames,
        .frame_count = remove_hidden_frames(frames, head->frame_count),
        .stop = head->stop,
        .labels = pairs,
        .label_count = head->label_count,
    };
    uint64_t period = options->period ? options->period : options->interval_ns;
    if (encoder)
        encoder_add_sample(encoder, &sample, head->is_off_cpu ? options->wall_ns : period);
    if (setup->callback)
        setup->callback(&sample, setup->callback_data);
    if (!encoder && head->kind == SIGWALK_SAMPLE_TAKEN)
        atomic_fetch_add(&written, 1);
}

static void deliver_dropped_weight(struct encoder *encoder, bool is_off_cpu)
{
    struct sample_head head = {.weight = atomic_exchange(&sampling.dropped_weight[is_off_cpu], 0),
                               .kind = SIGWALK_SAMPLE_DROPPED,
                               .is_off_cpu = is_off_cpu};
    if (head.weight == 0)
        return;
    head.time_ns = read_clock(CLOCK_MONOTONIC);
    deliver(encoder, &head);
}

static void drain_to(struct encoder *encoder, bool is_thorough)
{
    struct queue *queue = &sampling.queue;
    uint64_t end = atomic_load(&queue->head);
    for (int patience = is_thorough ? PATIENCE_MS : 0; atomic_load(&queue->tail) < end;) {
        struct sample_head *head = queue_peek(queue);
        if (head) {
            deliver(encoder, head);
            queue_pop(queue);
        } else if (patience-- > 0) {
            sleep_for(NS_PER_MS);
        } else {
            break;
        }
    }
    queue_rewind(queue);
    deliver_dropped_weight(encoder, false);
    deliver_dropped_weight(encoder, true);
}

void delivery_drain(void)
{
    drain_to(output_encoder(), false);
}

static uint64_t growth(uint64_t *before, _Atomic uint64_t *counter)
{
    uint64_t added = atomic_load(counter) - *before;
    *before += added;
    return added;
}

static void add_counters_and_notes(struct encoder *encoder)
{
    struct encoder_counters added = {
        .dropped = growth(&reported.dropped, &sampling.dropped),
        .walk_ns = growth(&reported.walk_ns, &sampling.walk_ns),
        .reentries = growth(&reported.reentries, &sampling.reentries),
        .backoffs = growth(&reported.backoffs, &sampling.backoffs),
    };
    encoder_add_counters(encoder, &added);
    if (added.backoffs)
        notes_add("some walks were slow for this interval, so the rate backed off; weights are "
                  "still right");
    for (; note_at(notes_written); notes_written++)
        encoder_add_note(encoder, note_at(notes_written));
}

static int count_outcome(struct encoder *encoder, int result)
{
    struct encoder_tally tally = encoder_take_tally(encoder);
    atomic_fetch_add(&written, tally.written);
    atomic_fetch_add(&lost, tally.lost);
    if (result == 0)
        return 0;
    /* If the disk recovers, the capture learns what it missed. A callback missed nothing. */
    if (!setup->callback)
        atomic_fetch_add(&sampling.dropped_weight[0], tally.lost_cpu_ns);
    notes_add("samples were dropped: writing the capture failed (%s)",
              result == -ENOSPC ? "the disk is full" : "an error from the file");
    notes_written = 0;
    return result;
}

static struct encoder *gather_everything(bool is_thorough)
{
    struct encoder *encoder = output_encoder();
    drain_to(encoder, is_thorough);
    if (encoder)
        add_counters_and_notes(encoder);
    return encoder;
}

int delivery_flush(bool is_thorough)
{
    struct encoder *encoder = gather_everything(is_thorough);
    return encoder ? count_outcome(encoder, encoder_flush(encoder)) : 0;
}

int delivery_end_stream(uint64_t cpu_ns_at_exec)
{
    struct encoder *encoder = gather_everything(true);
    if (!encoder)
        return 0;
    return count_outcome(encoder, encoder_finish_for_exec(encoder, cpu_ns_at_exec));
}
