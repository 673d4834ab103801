/* Stops the signals of one thread that they would harm. Its time is then shown as unsampled. */
#ifndef SAMPLER_THREAD_PAUSE_H
#define SAMPLER_THREAD_PAUSE_H

#include "threads/handler/slot.h"

enum pause_reason {
    PAUSE_FOR_MASK = 1,     /* it blocks our signal's number, to read the host's own */
    PAUSE_FOR_CALL = 2,     /* it is in a call that a pending signal would disturb */
    PAUSE_FOR_DISPATCH = 4, /* the kernel traps its system calls, and so our handler's */
    PAUSE_FOR_DEBUGGER = 8  /* each signal would stop it */
};

/* Whether the slot is the caller's. The child of a vfork or a raw fork sees its parent's. */
bool is_callers_slot(const struct thread_slot *slot);

/* Adds or removes one of the caller's reasons. It is signal-safe, and keeps errno. A signal that
 * is already pending stays so. */
void pause_own_thread(enum pause_reason reason, bool applies);

#endif
