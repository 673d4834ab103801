/* A thread's signal mask as the host believes it to be. The kernel's differs in one way: our
 * signals are left out of a blanket mask. All but host_mask_adopt() are signal-safe. */
#ifndef AGENT_HOST_MASK_H
#define AGENT_HOST_MASK_H

#include "threads/handler/slot.h"

/* Takes over the mask that the process inherited, once the recording has started. */
void host_mask_adopt(void);

/* Gives a thread that is about to be created what it inherits from the caller. */
void host_mask_hand_down(struct thread_slot *child);

/* What the host would read, given the caller's mask in the kernel. */
uint64_t host_mask_from(uint64_t kernel_mask);

/* Says which signals of ours the host leaves out of its blanket mask. Returns the former ones. */
uint64_t host_mask_leave_open(uint64_t signals);

/* Like pthread_sigmask, by a call of `real`, whose result is returned. Unless `spares_ours`, the
 * kernel gets the set as it is: who blocks signals by a raw call may be about to lose its stack. */
typedef int (*mask_changer)(int how, const sigset_t *set, sigset_t *old);
int host_mask_change(mask_changer real, int how, const sigset_t *set, sigset_t *old,
                     bool spares_ours);

/* Lets our signals in again, after the caller has taken one of the host's that had their number. */
void host_mask_reopen(void);

/* signalfd4(2), for a descriptor that gives the host's signals and never ours. */
long open_signalfd(int fd, uint64_t mask, int flags);

#endif
