/* Follows the host's threads from their start to their end. */
#ifndef SAMPLER_THREAD_LIFE_H
#define SAMPLER_THREAD_LIFE_H

#include "threads/handler/slot.h"

/* A slot for a thread that is about to be created, or NULL. The new thread calls the second
 * function first of all; its creator calls the third if there is to be none. */
struct thread_slot *thread_life_reserve(void);
void thread_life_begin(struct thread_slot *slot);
void thread_life_cancel(struct thread_slot *slot);

/* Registers any thread, if it is not yet. Returns 0 or a negative errno. */
int thread_life_register(void);

/* In a forked child: enters its one thread again, in the slot that it had. */
void thread_life_reenter(struct thread_slot *slot);

#endif
