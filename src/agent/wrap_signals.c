/* The host must not be able to block, replace, receive or notice our signal by accident. */
#include "agent/agent.h"
#include "agent/real.h"
#include "sample/handler/host_action.h"
#include "sample/own_signal.h"
#include "sample/own_thread.h"
#include "sample/sampler.h"

#include <string.h>
#include <sys/signalfd.h>

DECLARE_REAL(pthread_sigmask)
DECLARE_REAL(sigprocmask)
DECLARE_REAL(sigwait)
DECLARE_REAL(sigwaitinfo)
DECLARE_REAL(sigtimedwait)
DECLARE_REAL(signalfd)
DECLARE_REAL(sigaction)
DECLARE_REAL(signal)
DECLARE_REAL(sigaltstack)

/* Only the first word of a set is in use, and some runtimes pass no more than that. */
static uint64_t mask_of(const sigset_t *set)
{
    uint64_t mask;
    memcpy(&mask, set, sizeof mask);
    return mask;
}

static const sigset_t *spare_ours(const sigset_t *set, sigset_t *copy)
{
    /* Hidden from the compiler, which takes libc's word that some of these are never null. */
    __asm__("" : "+r"(set));
    if (!set || !is_blanket_mask(mask_of(set)))
        return set;
    uint64_t mask = mask_sparing_own_signals(mask_of(set));
    sigemptyset(copy);
    memcpy(copy, &mask, sizeof mask);
    return copy;
}

/* Thread pools block everything. They are sampled all the same, and read back what they set. */
static int change_mask(int (*real)(int, const sigset_t *, sigset_t *), int how, const sigset_t *set,
                       sigset_t *old)
{
    sigset_t copy;
    int result = real(how, how == SIG_UNBLOCK ? set : spare_ours(set, &copy), old);
    if (result == 0 && old && is_blanket_mask(mask_of(old))) {
        uint64_t mask = mask_of(old) | own_signals();
        memcpy(old, &mask, sizeof mask);
    }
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

/* Daemons reset every signal, and runtimes claim them all. The default action would kill. */
AGENT_EXPORT int sigaction(int signo, const struct sigaction *action, struct sigaction *old)
{
    if (!is_own_signal(signo) || agent_is_vfork_child())
        return real_sigaction()(signo, action, old);
    struct sigaction before;
    host_action_get(signo, &before);
    if (action)
        host_action_set(signo, action);
    if (old)
        *old = before;
    return 0;
}

AGENT_EXPORT sighandler_t signal(int signo, sighandler_t handler)
{
    if (!is_own_signal(signo))
        return real_signal()(signo, handler);
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART}, old;
    return sigaction(signo, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

/* Runtimes install an alternate stack only if they see none, and sanitizers unmap what they see. */
AGENT_EXPORT int sigaltstack(const stack_t *stack, stack_t *old)
{
    bool disables = stack && (stack->ss_flags & SS_DISABLE);
    int result = real_sigaltstack()(stack, old);
    if (result == 0 && old && is_own_signal_stack(old))
        *old = (stack_t){.ss_flags = SS_DISABLE};
    if (result == 0 && disables && own_thread_slot())
        provide_signal_stack(own_thread_slot());
    return result;
}
