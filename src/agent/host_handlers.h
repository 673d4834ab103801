/* The host's handlers and alternate stacks work as it set them, and read back so. These calls
 * stand between a wrapper and the `real` function, and are signal-safe. */
#ifndef AGENT_HOST_HANDLERS_H
#define AGENT_HOST_HANDLERS_H

#include <signal.h>

typedef int (*action_changer)(int signo, const struct sigaction *action, struct sigaction *old);
int change_host_action(action_changer real, int signo, const struct sigaction *action,
                       struct sigaction *old);

/* The host's handler, given the one that the kernel has. */
sighandler_t host_handler_behind(int signo, sighandler_t handler);

typedef int (*stack_changer)(const stack_t *stack, stack_t *old);
int change_host_stack(stack_changer real, const stack_t *stack, stack_t *old);

#endif
