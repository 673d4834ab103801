/* A thread's own dealings with the registry: coming in, leaving, and its alternate stack. */
#ifndef THREADS_OWN_THREAD_H
#define THREADS_OWN_THREAD_H

#include "events/handler/events.h"

/* Registers a thread that has just been created, in the slot reserved for it. */
void own_thread_begin(struct thread_slot *slot);

/* Registers any thread, if it is not yet. Returns 0 or a negative errno. */
int own_thread_register(void);

/* NULL if the caller is not registered. */
struct thread_slot *own_thread_slot(void);

/* In a forked child, in place of registry_after_fork(). */
void own_thread_after_fork(void);

/* Gives a registered caller our alternate stack. */
void install_signal_stack(struct thread_slot *slot);

#endif
