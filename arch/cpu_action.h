/* Signal actions as the kernel has them, out of reach of wrappers such as libjsig's or our own. */
#ifndef CPU_ACTION_H
#define CPU_ACTION_H

#include "cpu.h"

#include <signal.h>

typedef void (*signal_action)(int, siginfo_t *, void *);

struct kernel_action {
    signal_action handler;
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

static inline void cpu_change_action(int signo, const struct kernel_action *action,
                                     struct kernel_action *old)
{
    cpu_syscall(SYS_rt_sigaction, signo, (long)action, (long)old, sizeof old->mask, 0, 0);
}

#endif
