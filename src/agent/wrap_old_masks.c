/* The System V and BSD calls for masks, made of the wrapped POSIX ones. */
#include "agent/agent.h"
#include "agent/real.h"
#include "os/handler/kernel.h"

static int change_one(int how, int signo)
{
    sigset_t set;
    sigemptyset(&set);
    return sigaddset(&set, signo) == 0 ? sigprocmask(how, &set, NULL) : -1;
}

WRAP_AS(int, sighold, (int signo))
{
    return change_one(SIG_BLOCK, signo);
}

WRAP_AS(int, sigrelse, (int signo))
{
    return change_one(SIG_UNBLOCK, signo);
}

static int pause_for(int signo)
{
    sigset_t set;
    sigprocmask(SIG_BLOCK, NULL, &set);
    return sigdelset(&set, signo) == 0 ? sigsuspend(&set) : -1;
}

#ifdef __GLIBC__
static int change_classic(int how, int mask)
{
    sigset_t set = {0}, old = {0};
    set_mask(&set, (unsigned)mask);
    return sigprocmask(how, &set, &old) == 0 ? (int)mask_of(&old) : -1;
}

WRAP_AS(int, sigblock, (int mask))
{
    return change_classic(SIG_BLOCK, mask);
}

WRAP_AS(int, sigsetmask, (int mask))
{
    return change_classic(SIG_SETMASK, mask);
}

WRAP_AS(int, __xpg_sigpause, (int signo))
{
    return pause_for(signo);
}
#else
WRAP_AS(int, sigpause, (int signo))
{
    return pause_for(signo);
}
#endif
