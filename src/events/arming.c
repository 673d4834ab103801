#include "events/arming.h"

#include "os/handler/kernel.h"
#include "os/notes.h"

#include <errno.h>

static int arm(struct events *events, struct thread_slot *slot)
{
    const struct source *refused = NULL;
    int result =
        channel_gate(events->channel) == GATE_SHUT ? 0 : arm_sources(events, slot, &refused);
    /* The kernel has these two errors for a thread that has just ended. */
    if (refused && result != -EINVAL && result != -ESRCH &&
        atomic_fetch_add(&events->channel->counters->unarmed_threads, 1) == 0)
        notes_add("%s", refused->type->arming_failure);
    return result;
}

static void disarm(struct thread_slot *slot, void *events)
{
    disarm_sources(events, slot);
}

void arming_defer(struct events *events, bool defers)
{
    if (!defers && !events->churn.is_high)
        return;
    uint64_t mask = registry_lock(events->threads);
    events->churn.is_high = defers;
    for (struct thread_slot *slot; (slot = churn_take_waiting(&events->churn));)
        if (events->arms_new_threads && slot_has_thread(slot))
            arm(events, slot);
    registry_unlock(events->threads, mask);
}

int arming_enter(struct events *events, struct thread_slot *slot, enum slot_state state,
                 uint64_t cpu_ns)
{
    registry_enter(events->threads, slot, state);
    if (!events->arms_new_threads)
        return 0;
    start_counting(events, slot, cpu_ns);
    /* A thread that registers by itself has no routine, and must learn the outcome at once. */
    if (slot->routine && churn_count_start(&events->churn))
        channel_wake_writer(events->channel);
    return slot->routine && churn_defer(&events->churn, slot) ? 0 : arm(events, slot);
}

void arming_release(struct events *events, struct thread_slot *slot)
{
    atomic_fetch_add(&slot->generation, 1);
    disarm(slot, events);
    registry_release(events->threads, slot);
}

static void arm_from_now(struct thread_slot *slot, void *events)
{
    start_counting(events, slot, read_clock(thread_clock(slot->thread.tid)));
    arm(events, slot);
}

void arming_start(struct events *events)
{
    uint64_t mask = registry_lock(events->threads);
    events->arms_new_threads = true;
    registry_visit_locked(events->threads, arm_from_now, events);
    registry_unlock(events->threads, mask);
}

void arming_stop(struct events *events)
{
    uint64_t mask = registry_lock(events->threads);
    events->arms_new_threads = false;
    events->churn.is_high = false;
    registry_visit_locked(events->threads, disarm, events);
    registry_unlock(events->threads, mask);
}
