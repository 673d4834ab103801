/* What a thread does for itself: it knows its slot, its stack and its alternate stack. */
#ifndef THREADS_OWN_THREAD_H
#define THREADS_OWN_THREAD_H

#include "threads/handler/slot.h"

/* Has `on_end` called with the slot of each bound thread that ends. False if libc has no key left.
 * Only the first call takes effect. */
bool own_thread_watch_ends(void (*on_end)(void *slot));

/* Makes `slot` the caller's. This may call malloc. */
bool own_thread_bind(struct thread_slot *slot);

/* NULL if the caller has none. */
struct thread_slot *own_thread_slot(void);

/* Sets the stack bounds of a thread that has just been created, with no system call. */
void estimate_own_stack(struct thread_slot *slot);

bool has_signal_stack(void);

/* Gives the caller our alternate stack, and takes it away before the slot is released. */
void install_signal_stack(struct thread_slot *slot);
void remove_signal_stack(struct thread_slot *slot);

#endif
