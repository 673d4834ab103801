#include "events/handler/adopt.h"

#include "os/handler/kernel.h"

uint64_t adoption_cookie(struct events *events)
{
    return signal_cookie(atomic_load(&events->threads->slots) + MAX_THREADS - 1, MAX_SOURCES - 1);
}

static bool has_ended(const struct thread_slot *slot)
{
    return read_clock(thread_clock(slot->thread.tid)) == 0;
}

/* Adopted slots are in no bucket and no free list, so no lock is needed. One stays adopted until
 * its thread has ended and another takes it here. NULL if the thread is known already. */
static struct thread_slot *take_slot(struct events *events, int32_t tid)
{
    struct registry *registry = events->threads;
    struct thread_slot *slots = atomic_load(&registry->slots);
    uint32_t count = atomic_load(&registry->used);
    for (uint32_t i = 0; i < count; i++)
        if (slot_has_thread(&slots[i]) && slots[i].thread.tid == tid)
            return NULL;
    for (struct thread_slot *slot = slots; slot < slots + count; slot++) {
        if (slot->state == SLOT_ADOPTED && has_ended(slot) &&
            atomic_compare_exchange_strong(&slot->state, &(uint8_t){SLOT_ADOPTED}, SLOT_RESERVED)) {
            atomic_fetch_add(&slot->generation, 1);
            disarm_sources(events, slot);
            return slot;
        }
    }
    while (count < MAX_THREADS)
        if (atomic_compare_exchange_weak(&registry->used, &count, count + 1))
            return &slots[count];
    return NULL;
}

static void adopt(struct events *events, int32_t tid)
{
    /* The kernel shows a thread's clock to its own process alone. */
    uint64_t cpu_ns = read_clock(thread_clock(tid));
    struct thread_slot *slot = cpu_ns ? take_slot(events, tid) : NULL;
    if (!slot)
        return;
    slot->thread = (struct walk_hints){.tid = tid};
    start_counting(events, slot, cpu_ns);
    arm_sources(events, slot, NULL);
    atomic_store(&events->threads->has_adopted, true);
    slot->state = SLOT_ADOPTED;
}

void adopt_threads(struct events *events, struct channel_header *header)
{
    if (!atomic_exchange(&header->has_threads_to_adopt, false))
        return;
    for (size_t i = 0; i < MAX_THREADS_TO_ADOPT; i++) {
        int32_t tid = atomic_exchange(&header->threads_to_adopt[i], 0);
        if (tid > 0)
            adopt(events, tid);
    }
}
