/* Our signals share their numbers with the host's, and so the kernel's queues. These calls are
 * signal-safe and keep errno. The caller must have our signals blocked. */
#ifndef AGENT_PENDING_SIGNALS_H
#define AGENT_PENDING_SIGNALS_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* The caller's blocked and pending signals, as a kernel mask. */
uint64_t pending_signals(void);

/* Discards those of the caller's pending signals that are ours. The host's keep their order. */
void discard_own_pending(void);

/* The same, and puts a signal of the host's back at the head of its queue. */
void put_signal_back(const siginfo_t *info);

/* rt_sigpending(2), less our signals. The caller's mask may be any. */
long read_hosts_pending(sigset_t *set, size_t size);

/* For a signal that a wait has returned. False if it is the host's. */
bool discard_if_ours(const siginfo_t *info);

#endif
