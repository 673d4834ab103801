#include "sampler/thread_pause.h"

#include "os/system.h"
#include "sampler/state.h"
#include "threads/own_thread.h"

#include <errno.h>

bool is_callers_slot(const struct thread_slot *slot)
{
    return slot && slot->thread.tid == current_tid();
}

static void follow_pauses(const struct source *source, struct thread_slot *slot)
{
    const struct source_type *type = source->type;
    uint8_t bit = (uint8_t)(1U << source->index);
    if (slot->pauses && (slot->armed_sources & bit)) {
        if (type->disarm)
            type->disarm(source, slot);
        slot->armed_sources &= (uint8_t)~bit;
    } else if (!slot->pauses && !(slot->armed_sources & bit)) {
        /* A new counter starts from zero, but the CPU clock has run on. */
        if (source != sampler.events.cpu_source && type->start_counting)
            type->start_counting(source, slot, 0);
        if (!type->arm || type->arm(source, slot) == 0)
            slot->armed_sources |= bit;
    }
}

void pause_own_thread(enum pause_reason reason, bool applies)
{
    struct thread_slot *slot = own_thread_slot();
    if (!slot || applies == ((slot->pauses & reason) != 0) || !is_callers_slot(slot))
        return;
    int saved_errno = errno;
    const struct events *events = &sampler.events;
    uint64_t mask = registry_lock(&sampler.threads);
    slot->pauses = (uint8_t)(applies ? slot->pauses | reason : slot->pauses & ~(unsigned)reason);
    for (size_t i = 0; events->arms_new_threads && i < events->source_count; i++)
        if (events->sources[i].type->weigh)
            follow_pauses(&events->sources[i], slot);
    registry_unlock(&sampler.threads, mask);
    errno = saved_errno;
}
