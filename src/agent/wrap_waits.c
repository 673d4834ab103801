/* The calls that wait for a signal, or wait with another mask. */
#undef _FORTIFY_SOURCE /* which would define ppoll inline */

#include "agent/agent.h"
#include "agent/host_waits.h"
#include "agent/real.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/select.h>

DECLARE_REAL(sigtimedwait)

AGENT_EXPORT int sigtimedwait(const sigset_t *set, siginfo_t *info, const struct timespec *timeout)
{
    return wait_for_hosts_signal(real_sigtimedwait(), set, info, timeout);
}

AGENT_EXPORT int sigwaitinfo(const sigset_t *set, siginfo_t *info)
{
    return wait_for_hosts_signal(real_sigtimedwait(), set, info, NULL);
}

AGENT_EXPORT int sigwait(const sigset_t *set, int *signo)
{
    int result;
    do
        result = wait_for_hosts_signal(real_sigtimedwait(), set, NULL, NULL);
    while (result < 0 && errno == EINTR);
    if (result < 0)
        return errno;
    *signo = result;
    return 0;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): these arguments are lists. */
#define WRAP_MASKED_WAIT(name, parameters, arguments)                                              \
    AGENT_EXPORT int name parameters                                                               \
    {                                                                                              \
        struct masked_wait wait;                                                                   \
        set = masked_wait_begin(&wait, set);                                                       \
        int result = real_##name() arguments;                                                      \
        masked_wait_end(&wait);                                                                    \
        return result;                                                                             \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DECLARE_REAL(sigsuspend)
WRAP_MASKED_WAIT(sigsuspend, (const sigset_t *set), (set))

DECLARE_REAL(ppoll)
WRAP_MASKED_WAIT(ppoll,
                 (struct pollfd * fds, nfds_t count, const struct timespec *timeout,
                  const sigset_t *set),
                 (fds, count, timeout, set))

DECLARE_REAL(pselect)
WRAP_MASKED_WAIT(pselect,
                 (int count, fd_set *reads, fd_set *writes, fd_set *errors,
                  const struct timespec *timeout, const sigset_t *set),
                 (count, reads, writes, errors, timeout, set))

DECLARE_REAL(epoll_pwait)
WRAP_MASKED_WAIT(epoll_pwait,
                 (int fd, struct epoll_event *events, int count, int timeout, const sigset_t *set),
                 (fd, events, count, timeout, set))

#ifdef __GLIBC__
/* NOLINTNEXTLINE(readability-redundant-declaration): glibc has it from 2.35. */
AGENT_EXPORT int epoll_pwait2(int fd, struct epoll_event *events, int count,
                              const struct timespec *timeout, const sigset_t *set);

static int no_such_call(int fd, struct epoll_event *events, int count,
                        const struct timespec *timeout, const sigset_t *set)
{
    (void)fd, (void)events, (void)count, (void)timeout, (void)set;
    return (int)as_libc_result(-ENOSYS);
}

static void *find_epoll_pwait2(void)
{
    void *next = dlsym(RTLD_NEXT, "epoll_pwait2");
    return next ? next : (void *)no_such_call;
}

DECLARE_REAL_FROM(epoll_pwait2, find_epoll_pwait2())
WRAP_MASKED_WAIT(epoll_pwait2,
                 (int fd, struct epoll_event *events, int count, const struct timespec *timeout,
                  const sigset_t *set),
                 (fd, events, count, timeout, set))

_Noreturn void __chk_fail(void);

/* What ppoll becomes in a program built with _FORTIFY_SOURCE. */
AGENT_EXPORT int __ppoll_chk(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
                             const sigset_t *set, size_t room);
int __ppoll_chk(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
                const sigset_t *set, size_t room)
{
    if (room / sizeof *fds < count)
        __chk_fail();
    return ppoll(fds, count, timeout, set);
}
#endif
