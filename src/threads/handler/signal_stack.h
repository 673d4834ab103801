/* The kernel's alternate stack for a thread is ours, so that no sample writes to a stack of the
 * host's. The host's SA_ONSTACK handlers arrive there too, and are moved to where they belong. */
#ifndef THREADS_HANDLER_SIGNAL_STACK_H
#define THREADS_HANDLER_SIGNAL_STACK_H

#include "threads/handler/slot.h"

/* It lies just above the stack, since a handler may find the thread pointer changed. */
struct signal_stack_owner {
    const void *stack;
    const struct thread_slot *slot;
};

enum {
    /* Samples need only the kernel's frame, but some handlers of the host's stay here. */
    SIGNAL_STACK_MAPPING = 256 << 10,
    SIGNAL_STACK_SIZE = SIGNAL_STACK_MAPPING - 192 /* which no stack of the host's will have */
};

static inline bool is_on_stack(const stack_t *stack, uintptr_t sp)
{
    return sp - (uintptr_t)stack->ss_sp - 1 < stack->ss_size;
}

/* Has cpu_delivery_entry() run this handler for `signo`. */
void move_host_handler(int signo, uintptr_t handler, bool is_go_handler);
uintptr_t moved_host_handler(int signo);

#endif
