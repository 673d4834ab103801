/* Every call that sets a handler or an alternate stack. libc's calls among them cannot be wrapped.
 */
#include "agent/agent.h"
#include "agent/host_handlers.h"
#include "agent/real.h"
#include "os/own_signal.h"

DECLARE_REAL(sigaction)
DECLARE_REAL(signal)
DECLARE_REAL(sigaltstack)

AGENT_EXPORT int sigaction(int signo, const struct sigaction *action, struct sigaction *old)
{
    return change_host_action(real_sigaction(), signo, action, old);
}

AGENT_EXPORT int sigaltstack(const stack_t *stack, stack_t *old)
{
    return change_host_stack(real_sigaltstack(), stack, old);
}

static sighandler_t set_handler(int signo, sighandler_t handler, unsigned flags)
{
    if (handler == SIG_ERR)
        return errno = EINVAL, SIG_ERR;
    struct sigaction action = {.sa_handler = handler, .sa_flags = (int)flags}, old = {0};
    return sigaction(signo, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

AGENT_EXPORT sighandler_t signal(int signo, sighandler_t handler)
{
    return is_own_signal(signo) ? set_handler(signo, handler, SA_RESTART)
                                : host_handler_behind(signo, real_signal()(signo, handler));
}

WRAP_AS(sighandler_t, bsd_signal, (int signo, sighandler_t handler))
{
    return signal(signo, handler);
}

WRAP_AS(sighandler_t, ssignal, (int signo, sighandler_t handler))
{
    return signal(signo, handler);
}

WRAP_AS(sighandler_t, sysv_signal, (int signo, sighandler_t handler))
{
    return set_handler(signo, handler, SA_RESETHAND | SA_NODEFER);
}

/* What glibc makes of signal() in a program compiled as strict ISO C. */
WRAP_AS(sighandler_t, __sysv_signal, (int signo, sighandler_t handler))
{
    return wrapped_sysv_signal(signo, handler);
}

WRAP_AS(int, sigignore, (int signo))
{
    return set_handler(signo, SIG_IGN, 0) == SIG_ERR ? -1 : 0;
}

WRAP_AS(sighandler_t, sigset, (int signo, sighandler_t handler))
{
    sigset_t set, before;
    struct sigaction action = {.sa_handler = handler}, old = {0};
    bool holds = handler == SIG_HOLD;
    sigemptyset(&set);
    if (sigaddset(&set, signo) != 0 || sigaction(signo, holds ? NULL : &action, &old) != 0 ||
        sigprocmask(holds ? SIG_BLOCK : SIG_UNBLOCK, &set, &before) != 0)
        return SIG_ERR;
    return sigismember(&before, signo) ? SIG_HOLD : old.sa_handler;
}
