#include "events/handler/channel.h"

#include "os/handler/clock.h"
#include "os/handler/kernel.h"

#include <string.h>

void channel_wake_writer(struct channel *channel)
{
    if (!atomic_exchange(&channel->alarm, 1))
        wake_waiters(&channel->alarm);
}

HOT_IN_WALK void channel_submit(struct channel *channel, const struct event *event,
                                const struct sigwalk_frame *frames, const struct label *labels)
{
    struct channel_counters *counters = &channel->counters;
    bool is_taken = event->kind == SIGWALK_SAMPLE_TAKEN;
    if (is_taken) {
        if (atomic_fetch_add(&counters->taken, 1) + 1 == WARM_UP_SAMPLES)
            channel_wake_writer(channel);
        if (event->stop != SIGWALK_STOP_ROOT)
            atomic_fetch_add(&counters->truncated, 1);
    }

    size_t frame_bytes = event->frame_count * sizeof *frames;
    size_t label_bytes = event->label_count * sizeof *labels;
    size_t size = sizeof *event + frame_bytes + label_bytes;
    uint8_t *record = queue_reserve(&channel->queue, size);
    if (!record) {
        atomic_fetch_add(&counters->dropped, is_taken);
        atomic_fetch_add(&counters->dropped_weight[event->metric], event->weight);
        return;
    }
    memcpy(record, event, sizeof *event);
    memcpy(record + sizeof *event, frames, frame_bytes);
    if (label_bytes)
        memcpy(record + sizeof *event + frame_bytes, labels, label_bytes);
    queue_commit(record, size);
    if (queue_is_filling(&channel->queue))
        channel_wake_writer(channel);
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
