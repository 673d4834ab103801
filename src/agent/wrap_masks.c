/* The host must not be able to block or receive our signal by accident. */
#include "agent/agent.h"
#include "agent/real.h"
#include "os/handler/kernel.h"
#include "os/own_signal.h"

#include <signal.h>
#include <sys/signalfd.h>

DECLARE_REAL(pthread_sigmask)
DECLARE_REAL(sigprocmask)
DECLARE_REAL(sigwait)
DECLARE_REAL(sigwaitinfo)
DECLARE_REAL(sigtimedwait)
DECLARE_REAL(signalfd)

static const sigset_t *spare_ours(const sigset_t *set, sigset_t *copy)
{
    /* Hidden from the compiler, which takes libc's word that some of these are never null. */
    __asm__("" : "+r"(set));
    if (!set || mask_sparing_own_signals(mask_of(set)) == mask_of(set))
        return set;
    sigemptyset(copy);
    set_mask(copy, mask_sparing_own_signals(mask_of(set)));
    return copy;
}

/* Thread pools block everything. They are sampled all the same, and read back what they set. */
static int change_mask(int (*real)(int, const sigset_t *, sigset_t *), int how, const sigset_t *set,
                       sigset_t *old)
{
    sigset_t copy;
    int result = real(how, how == SIG_UNBLOCK ? set : spare_ours(set, &copy), old);
    if (result == 0 && old && is_blanket_mask(mask_of(old)))
        set_mask(old, mask_of(old) | own_signals());
    return result;
}

AGENT_EXPORT int pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
    return change_mask(real_pthread_sigmask(), how, set, old);
}

AGENT_EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
    return change_mask(real_sigprocmask(), how, set, old);
}

/* A thread that waits for every signal must not be handed one of ours. */
AGENT_EXPORT int sigwait(const sigset_t *set, int *signo)
{
    sigset_t copy;
    return real_sigwait()(spare_ours(set, &copy), signo);
}

AGENT_EXPORT int sigwaitinfo(const sigset_t *set, siginfo_t *info)
{
    sigset_t copy;
    return real_sigwaitinfo()(spare_ours(set, &copy), info);
}

AGENT_EXPORT int sigtimedwait(const sigset_t *set, siginfo_t *info, const struct timespec *timeout)
{
    sigset_t copy;
    return real_sigtimedwait()(spare_ours(set, &copy), info, timeout);
}

AGENT_EXPORT int signalfd(int fd, const sigset_t *set, int flags)
{
    sigset_t copy;
    return real_signalfd()(fd, spare_ours(set, &copy), flags);
}
