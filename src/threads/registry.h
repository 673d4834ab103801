/* The table of threads. Slots outlive a recording. */
#ifndef THREADS_REGISTRY_H
#define THREADS_REGISTRY_H

#include "threads/handler/slot.h"

#include <pthread.h>

enum { REGISTRY_BUCKETS = 4096 };

/* Starts as zero. Slots are numbered from 1. */
struct registry {
    _Atomic(struct thread_slot *) slots; /* MAX_THREADS of them, never unmapped */
    pthread_mutex_t lock;
    _Atomic uint32_t used;
    atomic_bool has_adopted; /* some slots are in use and in no bucket */
    /* The first free slot's number, below a count of changes that guards against ABA. */
    _Atomic uint64_t free_list;
    atomic_size_t counts[SLOT_REGISTERED + 1];
    _Atomic uint32_t buckets[REGISTRY_BUCKETS]; /* by thread id */
};

typedef void (*slot_visitor)(struct thread_slot *slot, void *data);

/* Signals are blocked while the lock is held, so that a handler of the host's that exits can
 * always wait for the writer. Locking returns the mask for unlocking to set. */
uint64_t registry_lock(struct registry *registry);
void registry_unlock(struct registry *registry, uint64_t mask);

/* Calls `visit` for each thread, with the lock held. */
void registry_visit(struct registry *registry, slot_visitor visit, void *data);

/* In a forked child: forgets every thread but `own`, which may be NULL and is left reserved. */
void registry_after_fork(struct registry *registry, struct thread_slot *own);

size_t registry_count(struct registry *registry, enum slot_state state);

static inline size_t registry_thread_count(const struct registry *registry)
{
    return registry->counts[SLOT_FOUND] + registry->counts[SLOT_REGISTERED];
}

/* NULL when there are MAX_THREADS already, or no memory. It takes no lock. */
struct thread_slot *registry_reserve(struct registry *registry);

/* The rest need the lock. */

void registry_visit_locked(struct registry *registry, slot_visitor visit, void *data);

/* Puts a reserved slot to use, under its thread id. */
void registry_enter(struct registry *registry, struct thread_slot *slot, enum slot_state state);

/* Frees a slot that is reserved or in use, and that has no source armed. */
void registry_release(struct registry *registry, struct thread_slot *slot);

struct thread_slot *registry_find(struct registry *registry, int32_t tid);

/* The slot at `index`, in use or not, or NULL past the last. */
struct thread_slot *registry_at(struct registry *registry, size_t index);

#endif
