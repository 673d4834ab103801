#include "events/handler/weigh.h"

#include "os/handler/kernel.h"
#include "os/perf_abi.h"

HOT_IN_WALK uint64_t claim_up_to(_Atomic uint64_t *counted, uint64_t now)
{
    uint64_t before = atomic_load(counted);
    while (before < now)
        if (atomic_compare_exchange_weak(counted, &before, now))
            return now - before;
    return 0;
}

void start_cpu_time(const struct source *source, struct thread_slot *slot, uint64_t cpu_ns)
{
    atomic_store(&state_of(source, slot)->counted, cpu_ns);
}

HOT_IN_WALK uint64_t claim_cpu_time(struct events *events, const struct source *source,
                                    struct thread_slot *slot, uint64_t cpu_ns)
{
    uint64_t claimed = claim_up_to(&state_of(source, slot)->counted, cpu_ns);
    atomic_fetch_add(&events->counted_cpu_ns, claimed);
    return claimed;
}

/* Timers are checked at ticks, and under load a thread can miss many. Past this, the signal was
 * more likely blocked, and the time does not belong to whatever unblocked it. */
HOT_IN_WALK uint64_t longest_sample_ns(const struct source *source)
{
    return 2 * source->period + 200 * NS_PER_MS;
}

HOT_IN_WALK uint64_t weigh_cpu_time(struct events *events, const struct source *source,
                                    struct thread_slot *slot, uint64_t cpu_ns,
                                    const char *thread_name)
{
    /* Whole microseconds are shorter in the capture. The next sample gets the rest. */
    uint64_t counted_ns = atomic_load(&state_of(source, slot)->counted);
    uint64_t weight =
        claim_cpu_time(events, source, slot, cpu_ns - (cpu_ns - counted_ns) % NS_PER_US);
    bool was_blocked = atomic_exchange(&slot->has_signal_blocked, false);
    if (weight <= (was_blocked ? source->period : longest_sample_ns(source)))
        return weight;
    channel_submit_unsampled(events->channel, source->metric, weight - source->period, slot,
                             thread_name);
    return source->period;
}

void start_overflows(const struct source *source, struct thread_slot *slot, uint64_t cpu_ns)
{
    (void)cpu_ns;
    /* Another kind of source may have left its handle here. */
    atomic_store(&state_of(source, slot)->handle, 0);
    atomic_store(&state_of(source, slot)->counted, 0);
}

/* Overflows within one system call share a signal, but each leaves a record in the ring. */
uint64_t weigh_overflows(struct events *events, const struct source *source,
                         struct thread_slot *slot, uint64_t cpu_ns, const char *thread_name)
{
    (void)events, (void)cpu_ns, (void)thread_name;
    struct thread_source *state = state_of(source, slot);
    uintptr_t ring = atomic_load(&state->handle);
    if (!ring)
        return 0;
    uint64_t bytes = *(const volatile uint64_t *)(ring + PERF_RING_HEAD_AT);
    return claim_up_to(&state->counted, bytes / PERF_BARE_RECORD_SIZE) * source->period;
}
