/* syscall(), prctl() and ptrace(): the few of their uses that touch signals or samples.
 * Each has all its arguments declared, so that it ends in a jump to libc and leaves no frame. */
#include "agent/agent.h"
#include "agent/exec_signals.h"
#include "agent/give_way.h"
#include "agent/host_handlers.h"
#include "agent/host_mask.h"
#include "agent/host_waits.h"
#include "agent/pending_signals.h"
#include "agent/real.h"
#include "os/handler/clock.h"
#include "os/handler/kernel.h"
#include "os/own_signal.h"
#include "threads/handler/slot.h"

#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <unistd.h>

enum { MASK_SIZE = 8, EPOLL_PWAIT2_CALL = 441, SET_USER_DISPATCH = 59, NOT_HANDLED = -2 };

DECLARE_REAL(prctl)
DECLARE_REAL(ptrace)

/* Allocators call syscall() as they start, which may be inside dlsym. */
static long (*_Atomic real_syscall)(long number, ...);

__attribute__((constructor(101))) static void find_syscall(void)
{
    real_syscall = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
}

static long call(long number, const long a[6])
{
    return as_libc_result(cpu_syscall(number, a[0], a[1], a[2], a[3], a[4], a[5]));
}

static int raw_sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
    return (int)call(SYS_rt_sigprocmask, (long[6]){how, (long)set, (long)old, MASK_SIZE});
}

static int raw_sigtimedwait(const sigset_t *set, siginfo_t *info, const struct timespec *timeout)
{
    return (int)call(SYS_rt_sigtimedwait,
                     (long[6]){(long)set, (long)info, (long)timeout, MASK_SIZE});
}

static int raw_sigaltstack(const stack_t *stack, stack_t *old)
{
    return (int)call(SYS_sigaltstack, (long[6]){(long)stack, (long)old});
}

static struct kernel_action in_kernel_form(const struct sigaction *action)
{
    return (struct kernel_action){action->sa_sigaction, (unsigned)action->sa_flags,
                                  action->sa_restorer, mask_of(&action->sa_mask)};
}

static struct sigaction in_libc_form(const struct kernel_action *raw)
{
    struct sigaction action = {
        .sa_sigaction = raw->handler, .sa_flags = (int)raw->flags, .sa_restorer = raw->restorer};
    set_mask(&action.sa_mask, raw->mask);
    return action;
}

static int raw_sigaction(int signo, const struct sigaction *action, struct sigaction *old)
{
    struct kernel_action raw = action ? in_kernel_form(action) : (struct kernel_action){0};
    struct kernel_action before = {0};
    long result =
        call(SYS_rt_sigaction, (long[6]){signo, action ? (long)&raw : 0, (long)&before, MASK_SIZE});
    if (old)
        *old = in_libc_form(&before);
    return (int)result;
}

static long change_action(int signo, const struct kernel_action *raw, struct kernel_action *raw_old)
{
    struct sigaction action = raw ? in_libc_form(raw) : (struct sigaction){0}, old = {0};
    int result = change_host_action(raw_sigaction, signo, raw ? &action : NULL, &old);
    if (result == 0 && raw_old)
        *raw_old = in_kernel_form(&old);
    return result;
}

/* Bad pointers are for the kernel to refuse. */
static bool is_null_or_readable(long address, size_t size)
{
    return !address ||
           (cpu_is_readable((uintptr_t)address) && cpu_is_readable((uintptr_t)address + size - 1));
}

/* `set` is the argument, or the part of one, that points at the mask. */
static long wait_with_mask(long number, long a[6], long *set)
{
    struct masked_wait wait;
    *set = (long)masked_wait_begin(&wait, (const sigset_t *)*set);
    long result = call(number, a);
    masked_wait_end(&wait);
    return result;
}

static long select_with_mask(long a[6])
{
    if (!a[5] || !is_null_or_readable(a[5], sizeof(long[2])))
        return NOT_HANDLED;
    long set_and_size[2] = {((const long *)a[5])[0], ((const long *)a[5])[1]};
    return wait_with_mask(SYS_pselect6, (long[6]){a[0], a[1], a[2], a[3], a[4], (long)set_and_size},
                          set_and_size);
}

static long exec_with_hosts_signals(long number, const long a[6])
{
    struct saved_signals signals;
    signals_before_exec(&signals);
    long result = call(number, a);
    signals_after_exec(&signals);
    return result;
}

static long set_dispatch(const long a[6])
{
    if (a[1])
        give_way_to_dispatch(true);
    long result = call(SYS_prctl, a);
    if ((result == 0) == (a[1] == 0))
        give_way_to_dispatch(false);
    return result;
}

static long rename_thread(const long a[6])
{
    long result = call(SYS_prctl, a);
    count_rename();
    return result;
}

static long follow_prctl(const long a[6])
{
    /* The vDSO's clock would fault. */
    if ((int)a[0] == PR_SET_TSC && (int)a[1] == PR_TSC_SIGSEGV)
        read_time_from_kernel();
    if ((int)a[0] == PR_SET_NAME)
        return rename_thread(a);
    return (int)a[0] == SET_USER_DISPATCH ? set_dispatch(a) : NOT_HANDLED;
}

static long trace_me(void)
{
    give_way_to_debugger(true);
    long result = call(SYS_ptrace, (long[6]){PTRACE_TRACEME});
    if (result != 0)
        give_way_to_debugger(false);
    return result;
}

__attribute__((noinline)) static long handle(long number, long a[6])
{
    const size_t action_size = sizeof(struct kernel_action);
    switch (number) {
    case SYS_rt_sigprocmask:
        if (a[3] != MASK_SIZE || !is_null_or_readable(a[1], MASK_SIZE))
            return NOT_HANDLED;
        return host_mask_change(raw_sigprocmask, (int)a[0], (void *)a[1], (void *)a[2], false);
    case SYS_rt_sigaction:
        if (a[3] != MASK_SIZE || !is_null_or_readable(a[1], action_size) ||
            !is_null_or_readable(a[2], action_size))
            return NOT_HANDLED;
        return change_action((int)a[0], (void *)a[1], (void *)a[2]);
    case SYS_sigaltstack:
        return change_host_stack(raw_sigaltstack, (void *)a[0], (void *)a[1]);
    case SYS_rt_sigpending:
        return as_libc_result(read_hosts_pending((void *)a[0], (size_t)a[1]));
    case SYS_rt_sigtimedwait:
        if (a[3] != MASK_SIZE)
            return NOT_HANDLED;
        return wait_for_hosts_signal(raw_sigtimedwait, (void *)a[0], (void *)a[1], (void *)a[2]);
    case SYS_signalfd4:
        if (a[2] != MASK_SIZE || !cpu_is_readable((uintptr_t)a[1]))
            return NOT_HANDLED;
        return as_libc_result(open_signalfd((int)a[0], mask_of((void *)a[1]), (int)a[3]));
    case SYS_rt_sigsuspend:
        return wait_with_mask(number, a, &a[0]);
    case SYS_ppoll:
        return wait_with_mask(number, a, &a[3]);
    case SYS_epoll_pwait:
    case EPOLL_PWAIT2_CALL:
        return wait_with_mask(number, a, &a[4]);
    case SYS_pselect6:
        return select_with_mask(a);
    case SYS_execve:
    case SYS_execveat:
        return exec_with_hosts_signals(number, a);
    case SYS_prctl:
        return follow_prctl(a);
    case SYS_ptrace:
        return a[0] == PTRACE_TRACEME ? trace_me() : NOT_HANDLED;
    default:
        return NOT_HANDLED;
    }
}

WRAP_AS(long, syscall, (long number, long a, long b, long c, long d, long e, long f))
{
    {
        long arguments[6] = {a, b, c, d, e, f}, result = handle(number, arguments);
        if (result != NOT_HANDLED)
            return result;
        if (!real_syscall)
            return call(number, arguments);
    }
    return real_syscall(number, a, b, c, d, e, f);
}

WRAP_AS(int, prctl, (int option, long a, long b, long c, long d))
{
    long result = follow_prctl((long[6]){option, a, b, c, d});
    return result != NOT_HANDLED ? (int)result : real_prctl()(option, a, b, c, d);
}

WRAP_AS(long, ptrace, (int request, pid_t pid, void *address, void *data))
{
    if (request == PTRACE_TRACEME)
        return trace_me();
    return ((long (*)(int, ...))(void (*)(void))real_ptrace())(request, pid, address, data);
}
