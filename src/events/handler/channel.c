#include "events/handler/channel.h"

#include "events/handler/warm_up.h"
#include "os/handler/clock.h"
#include "os/handler/kernel.h"

#include <string.h>

void channel_wake_writer(struct channel *channel)
{
    if (!atomic_exchange(&channel->alarm, 1))
        wake_waiters(&channel->alarm);
}

HOT_IN_WALK enum gate channel_gate(const struct channel *channel)
{
    if (!channel->link)
        return GATE_OPEN;
    const struct arena_header *arena = atomic_load(&channel->link->arena);
    if (!arena || collector_has_stopped(arena))
        return GATE_SHUT;
    return atomic_load(&arena->gate) == GATE_OPEN ? GATE_OPEN : GATE_NOT_YET;
}

HOT_IN_WALK static void wake_reader_if_filling(struct channel *channel, struct arena_header *arena)
{
    if (!queue_is_filling(&channel->queue))
        return;
    if (arena)
        wake_collector(arena);
    else
        channel_wake_writer(channel);
}

HOT_IN_WALK bool channel_submit(struct channel *channel, const struct event *event,
                                const struct sigwalk_frame *frames, const struct label *labels)
{
    struct channel_counters *counters = channel->counters;
    struct collector_link *link = channel->link;
    struct arena_header *arena = link ? atomic_load(&link->arena) : NULL;
    if (link && !arena)
        return false;
    bool is_taken = event->kind == SIGWALK_SAMPLE_TAKEN;
    if (is_taken) {
        if (atomic_fetch_add(&counters->taken, 1) + 1 == WARM_UP_SAMPLES) {
            warm_up_queue(&channel->queue);
            warm_up_process();
        }
        if (event->stop != SIGWALK_STOP_ROOT)
            atomic_fetch_add(&counters->truncated, 1);
    }

    size_t frame_bytes = event->frame_count * sizeof *frames;
    size_t label_bytes = event->label_count * sizeof *labels;
    size_t size = sizeof *event + frame_bytes + label_bytes;
    bool is_defined = !link || link_define(link, &channel->queue, event,
                                           &channel->metrics[event->metric], frames);
    uint8_t *record = is_defined ? queue_reserve(&channel->queue, size) : NULL;
    if (!record) {
        atomic_fetch_add(&counters->dropped, is_taken);
        atomic_fetch_add(&counters->dropped_weight[event->metric], event->weight);
        return false;
    }
    memcpy(record, event, sizeof *event);
    memcpy(record + sizeof *event, frames, frame_bytes);
    if (label_bytes)
        memcpy(record + sizeof *event + frame_bytes, labels, label_bytes);
    queue_commit(record, size);
    wake_reader_if_filling(channel, arena);
    return true;
}

bool channel_try_submit(struct channel *channel, const struct event *event)
{
    struct collector_link *link = channel->link;
    struct arena_header *arena = link ? atomic_load(&link->arena) : NULL;
    if (link && !arena)
        return false;
    bool is_defined =
        !link || link_define(link, &channel->queue, event, &channel->metrics[event->metric], NULL);
    struct event *record = is_defined ? queue_reserve(&channel->queue, sizeof *event) : NULL;
    if (record) {
        *record = *event;
        queue_commit(record, sizeof *event);
    }
    wake_reader_if_filling(channel, arena);
    return record;
}

void channel_declare_metrics(struct channel *channel)
{
    for (uint8_t i = METRIC_NATIVEMEM; channel->link && i < MAX_METRICS; i++)
        if (channel->metrics[i].name[0])
            link_define(channel->link, &channel->queue, &(struct event){.metric = i},
                        &channel->metrics[i], NULL);
}

void channel_submit_unsampled(struct channel *channel, uint8_t metric, uint64_t weight,
                              const struct thread_slot *slot, const char name[THREAD_NAME_SIZE])
{
    if (weight == 0)
        return;
    struct event event = {.time_ns = read_time(),
                          .weight = weight,
                          .tid = slot ? slot->thread.tid : 0,
                          .kind = SIGWALK_SAMPLE_UNSAMPLED,
                          .metric = metric};
    struct sigwalk_frame routine = {0};
    if (slot && slot->routine) {
        walk_native_frame((uintptr_t)slot->routine, &routine);
        routine.flags = SIGWALK_FRAME_INTERRUPTED;
        event.frame_count = 1;
    }
    if (name)
        memcpy(event.thread_name, name, THREAD_NAME_SIZE);
    channel_submit(channel, &event, &routine, NULL);
}
