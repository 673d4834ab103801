/* What the host wants done with a signal whose handler is ours. */
#ifndef OS_HANDLER_HOST_ACTION_H
#define OS_HANDLER_HOST_ACTION_H

#include <signal.h>

void host_action_get(int signo, struct sigaction *action);
void host_action_set(int signo, const struct sigaction *action);

/* Does what the kernel would have done with a signal that is not ours. */
void forward_to_host(int signo, siginfo_t *info, void *ucontext);

#endif
