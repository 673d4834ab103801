/* Waits that a signal of ours must neither end nor be returned by. All are signal-safe. */
#ifndef AGENT_HOST_WAITS_H
#define AGENT_HOST_WAITS_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

struct masked_wait {
    sigset_t set;
    uint64_t was_open;
    bool has_opened, has_paused;
};

/* Go round a wait that swaps the mask, as ppoll does. The first returns the set to wait with,
 * which like `set` may be NULL. Both keep errno. */
const sigset_t *masked_wait_begin(struct masked_wait *wait, const sigset_t *set);
void masked_wait_end(const struct masked_wait *wait);

/* Like sigtimedwait, by calls of `real`. */
typedef int (*signal_waiter)(const sigset_t *set, siginfo_t *info, const struct timespec *timeout);
int wait_for_hosts_signal(signal_waiter real, const sigset_t *set, siginfo_t *info,
                          const struct timespec *timeout);

#endif
