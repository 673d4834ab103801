/* What the host wants done with a signal whose handler is ours. */
#ifndef OS_HANDLER_HOST_ACTION_H
#define OS_HANDLER_HOST_ACTION_H

#include <signal.h>
#include <stdbool.h>

void host_action_get(int signo, struct sigaction *action);
void host_action_set(int signo, const struct sigaction *action);

/* `hold` is asked first about each signal that is not ours. It returns true if the host has the
 * signal blocked, and it has been left pending. */
void hold_signals_with(bool (*hold)(const siginfo_t *info, void *ucontext));

/* Ends the process by a signal's default action; if it is blocked, as the handler returns. */
void die_of(int signo);

/* Does what the kernel would have done with a signal that is not ours. */
void forward_to_host(int signo, siginfo_t *info, void *ucontext);

#endif
