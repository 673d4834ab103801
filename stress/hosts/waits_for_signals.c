/* Blocks every signal and collects them with sigtimedwait and signalfd, as servers do.
 * A profiler must go on sampling, never show up there, and let the mask read back as set. */
#include "host.h"

#include <signal.h>
#include <sys/signalfd.h>

static FRAME void serve(const sigset_t *all, int fd)
{
    struct signalfd_siginfo info;
    burn(20);
    int signo = sigtimedwait(all, NULL, &(struct timespec){0});
    CHECK(signo == -1, "sigtimedwait gave signal %d", signo);
    burn(20);
    CHECK(read(fd, &info, sizeof info) == -1, "signalfd gave signal %u", info.ssi_signo);
}

int main(void)
{
    sigset_t all, now;
    sigfillset(&all);
    CHECK_OK(sigprocmask(SIG_SETMASK, &all, NULL));
    int fd = signalfd(-1, &all, SFD_NONBLOCK);
    CHECK(fd >= 0, "signalfd: %s", strerror(errno));
    for (int round = 0; round < 12; round++)
        serve(&all, fd);

    CHECK_OK(sigprocmask(SIG_SETMASK, NULL, &now));
    for (int signo = SIGRTMIN; signo <= SIGRTMAX - 2; signo++)
        CHECK(sigismember(&now, signo), "signal %d reads back as unblocked", signo);
    return 0;
}
