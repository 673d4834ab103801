#include "threads/registry.h"

#include "os/handler/kernel.h"
#include "os/notes.h"
#include "os/own_signal.h"
#include "os/system.h"

#include <sys/mman.h>

uint64_t registry_lock(struct registry *registry)
{
    uint64_t mask = block_signals();
    pthread_mutex_lock(&registry->lock);
    return mask;
}

void registry_unlock(struct registry *registry, uint64_t mask)
{
    pthread_mutex_unlock(&registry->lock);
    change_signal_mask(SIG_SETMASK, mask);
}

static struct thread_slot *slot_numbered(struct registry *registry, uint32_t number)
{
    return number ? &atomic_load(&registry->slots)[number - 1] : NULL;
}

static uint32_t number_of(struct registry *registry, const struct thread_slot *slot)
{
    return (uint32_t)(slot - atomic_load(&registry->slots)) + 1;
}

static _Atomic uint32_t *bucket_of(struct registry *registry, int32_t tid)
{
    return &registry->buckets[(uint32_t)tid % REGISTRY_BUCKETS];
}

struct thread_slot *registry_at(struct registry *registry, size_t index)
{
    return index < registry->used ? slot_numbered(registry, (uint32_t)index + 1) : NULL;
}

struct thread_slot *registry_find(struct registry *registry, int32_t tid)
{
    struct thread_slot *slot = slot_numbered(registry, *bucket_of(registry, tid));
    while (slot && slot->thread.tid != tid)
        slot = slot_numbered(registry, slot->next);
    for (size_t i = 0; !slot && registry->has_adopted && i < registry->used; i++)
        if (registry_at(registry, i)->state == SLOT_ADOPTED &&
            registry_at(registry, i)->thread.tid == tid)
            slot = registry_at(registry, i);
    return slot;
}

static bool map_slots(struct registry *registry)
{
    const size_t size = MAX_THREADS * sizeof(struct thread_slot);
    struct thread_slot *none = NULL;
    struct thread_slot *slots = atomic_load(&registry->slots) ? NULL : map_memory(size);
    if (slots && !atomic_compare_exchange_strong(&registry->slots, &none, slots))
        munmap(slots, size);
    return atomic_load(&registry->slots);
}

static bool replace_first_free(struct registry *registry, uint64_t *list, uint32_t number)
{
    return atomic_compare_exchange_weak(&registry->free_list, list,
                                        (*list | UINT32_MAX) + 1 + number);
}

static struct thread_slot *take_slot(struct registry *registry)
{
    for (uint64_t list = atomic_load(&registry->free_list); (uint32_t)list;) {
        struct thread_slot *slot = slot_numbered(registry, (uint32_t)list);
        if (replace_first_free(registry, &list, slot->next))
            return slot;
    }
    for (uint32_t count = atomic_load(&registry->used); count < MAX_THREADS;)
        if (atomic_compare_exchange_weak(&registry->used, &count, count + 1))
            return slot_numbered(registry, count + 1);
    return NULL;
}

struct thread_slot *registry_reserve(struct registry *registry)
{
    struct thread_slot *slot = map_slots(registry) ? take_slot(registry) : NULL;
    if (!slot) {
        notes_add("only %u threads can be sampled; the time of the rest is shown as [unsampled]",
                  atomic_load(&registry->used));
        return NULL;
    }
    slot->state = SLOT_RESERVED;
    slot->thread = (struct walk_hints){0};
    slot->recent = (struct recent_name){0};
    slot->routine = NULL;
    slot->hidden_stack = (stack_t){0};
    slot->open_signals = slot->pauses = 0;
    atomic_store(&slot->pthread, 0);
    atomic_store(&slot->has_long_name, false);
    return slot;
}

void registry_enter(struct registry *registry, struct thread_slot *slot, enum slot_state state)
{
    _Atomic uint32_t *bucket = bucket_of(registry, slot->thread.tid);
    slot->state = (uint8_t)state;
    slot->next = *bucket;
    *bucket = number_of(registry, slot);
    atomic_fetch_add(&registry->counts[state], 1);
}

static void free_slot(struct registry *registry, struct thread_slot *slot)
{
    slot->state = SLOT_FREE;
    uint64_t list = atomic_load(&registry->free_list);
    do
        slot->next = (uint32_t)list;
    while (!replace_first_free(registry, &list, number_of(registry, slot)));
}

void registry_release(struct registry *registry, struct thread_slot *slot)
{
    if (slot_has_thread(slot) && slot->state != SLOT_ADOPTED) {
        _Atomic uint32_t *link = bucket_of(registry, slot->thread.tid);
        while (*link != number_of(registry, slot))
            link = &slot_numbered(registry, *link)->next;
        *link = slot->next;
        atomic_fetch_sub(&registry->counts[slot->state], 1);
    }
    free_slot(registry, slot);
}

void registry_visit_locked(struct registry *registry, slot_visitor visit, void *data)
{
    for (size_t i = 0; i < registry->used; i++)
        if (slot_has_thread(registry_at(registry, i)))
            visit(registry_at(registry, i), data);
}

void registry_visit(struct registry *registry, slot_visitor visit, void *data)
{
    uint64_t mask = registry_lock(registry);
    registry_visit_locked(registry, visit, data);
    registry_unlock(registry, mask);
}

/* Another thread may have been in the middle of any change, so the links are built anew. */
void registry_after_fork(struct registry *registry, struct thread_slot *own)
{
    registry->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    atomic_store(&registry->free_list, 0);
    atomic_store(&registry->has_adopted, false);
    atomic_store(&registry->counts[SLOT_FOUND], 0);
    atomic_store(&registry->counts[SLOT_REGISTERED], 0);
    for (size_t i = registry->used; i-- > 0;) {
        struct thread_slot *slot = registry_at(registry, i);
        *bucket_of(registry, slot->thread.tid) = 0;
        /* A child inherits neither timers nor perf mappings. */
        slot->armed_sources = 0;
        slot->is_waiting_to_arm = false;
        for (size_t source = 0; source < MAX_SOURCES; source++)
            atomic_store_explicit(&slot->sources[source].handle, 0, memory_order_relaxed);
        atomic_store(&slot->in_handler, false);
        if (slot == own)
            slot->state = SLOT_RESERVED;
        else
            free_slot(registry, slot);
    }
}

size_t registry_count(struct registry *registry, enum slot_state state)
{
    return atomic_load(&registry->counts[state]);
}
