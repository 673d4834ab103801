/* The table of threads. Slots outlive a recording; their signal sources do not. */
#ifndef THREADS_REGISTRY_H
#define THREADS_REGISTRY_H

#include "events/handler/events.h"

/* Signals are blocked while the lock is held, so that a handler of the host's that exits can
 * always wait for the writer. Locking returns the mask for unlocking to set. */
uint64_t registry_lock(void);
void registry_unlock(uint64_t mask);

/* Calls `visit` for each thread, with the lock held. */
void registry_visit(void (*visit)(struct thread_slot *slot, void *data), void *data);

/* Gives every thread a source, and later ones too; or takes them away. Before disarming, the
 * handlers must have been stopped. */
void registry_arm_all(void);
void registry_disarm_all(void);

/* In a forked child: forgets every thread but `own`, which may be NULL and is left reserved. */
void registry_after_fork(struct thread_slot *own);

size_t registry_count(enum slot_state state);

/* A timer costs a fifth as much as a thread. So while threads come and go quickly, the writer has
 * their sources put off, and calls this at every tick of the kernel to arm those still there. */
void registry_defer_arming(bool defers);

/* Of the threads begun since the last call. The writer is woken when it passes CHURN_ALARM. */
enum { CHURN_ALARM = 64 };
unsigned registry_take_start_count(void);

/* NULL when there are MAX_THREADS already, or no memory. It takes no lock. */
struct thread_slot *registry_reserve(void);

/* The rest need the lock. */

/* Puts a reserved slot to use. The profile owes the thread all CPU time after `counted_cpu_ns`.
 * Returns 0, or why it has no source. */
int registry_enter(struct thread_slot *slot, enum slot_state state, uint64_t counted_cpu_ns);

void registry_release(struct thread_slot *slot);
struct thread_slot *registry_find(int32_t tid);

/* The slot at `index`, in use or not, or NULL past the last. */
struct thread_slot *registry_at(size_t index);

static inline bool slot_has_thread(const struct thread_slot *slot)
{
    return slot->state == SLOT_FOUND || slot->state == SLOT_REGISTERED;
}

#endif
