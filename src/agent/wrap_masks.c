/* Thread pools block every signal. They are sampled all the same, and read back what they set. */
#include "agent/agent.h"
#include "agent/host_mask.h"
#include "agent/pending_signals.h"
#include "agent/real.h"
#include "os/handler/kernel.h"
#include "os/own_signal.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <ucontext.h>

DECLARE_REAL(pthread_sigmask)
DECLARE_REAL(sigprocmask)

AGENT_EXPORT int pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
    return host_mask_change(real_pthread_sigmask(), how, set, old, true);
}

AGENT_EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
    return host_mask_change(real_sigprocmask(), how, set, old, true);
}

AGENT_EXPORT int sigpending(sigset_t *set)
{
    return (int)as_libc_result(read_hosts_pending(set, sizeof(uint64_t)));
}

AGENT_EXPORT int signalfd(int fd, const sigset_t *set, int flags)
{
    if (!cpu_is_readable((uintptr_t)set))
        return (int)as_libc_result(kernel_call(SYS_signalfd4, fd, (long)set, 8, flags));
    return (int)as_libc_result(open_signalfd(fd, mask_of(set), flags));
}

#ifdef __GLIBC__
DECLARE_REAL(setcontext)
DECLARE_REAL(swapcontext)

/* A copy would not do: libc reads the context after it has left the caller's stack. */
static const ucontext_t *with_traps_unblocked(const ucontext_t *context)
{
    sigset_t *set = (sigset_t *)(uintptr_t)&context->uc_sigmask;
    if (signals_kept_unblocked() && (mask_of(set) & signals_kept_unblocked()))
        set_mask(set, mask_of(set) & ~signals_kept_unblocked());
    return context;
}

AGENT_EXPORT int setcontext(const ucontext_t *context)
{
    return real_setcontext()(with_traps_unblocked(context));
}

AGENT_EXPORT int swapcontext(ucontext_t *saved, const ucontext_t *context)
{
    return real_swapcontext()(saved, with_traps_unblocked(context));
}
#endif
