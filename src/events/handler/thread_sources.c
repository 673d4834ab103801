#include "events/handler/events.h"

void start_counting(const struct events *events, struct thread_slot *slot, uint64_t cpu_ns)
{
    atomic_store(&slot->has_signal_pending, false);
    atomic_store(&slot->has_signal_blocked, false);
    atomic_store(&slot->backoff_until_ns, 0);
    for (size_t i = 0; i < events->source_count; i++)
        if (events->sources[i].type->start_counting)
            events->sources[i].type->start_counting(&events->sources[i], slot, cpu_ns);
}

int arm_sources(const struct events *events, struct thread_slot *slot,
                const struct source **refused)
{
    int failure = 0;
    for (size_t i = 0; i < events->source_count; i++) {
        const struct source *source = &events->sources[i];
        if (slot->armed_sources >> i & 1 || (slot->pauses && source->type->weigh))
            continue;
        int result = source->type->arm ? source->type->arm(source, slot) : 0;
        if (result == 0) {
            slot->armed_sources |= (uint8_t)(1U << i);
            continue;
        }
        failure = result;
        if (refused)
            *refused = source;
    }
    return failure;
}

void disarm_sources(const struct events *events, struct thread_slot *slot)
{
    for (size_t i = 0; slot->armed_sources >> i; i++)
        if (slot->armed_sources >> i & 1 && events->sources[i].type->disarm)
            events->sources[i].type->disarm(&events->sources[i], slot);
    slot->armed_sources = 0;
}
