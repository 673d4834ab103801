#include "outside/observer/stop.h"

#include "os/handler/kernel.h"

#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>

/* The kernel's own results for a call that was broken off, which no program sees. With the second
 * it runs the call again, unless a handler runs first: then the result is EINTR. */
enum { RESTART_FIRST = -512, RESTART_UNLESS_HANDLED = -514, RESTART_BY_OTHER_CALL = -516 };

int stop_request(int32_t tid)
{
    return ptrace(PTRACE_SEIZE, tid, NULL, NULL) == 0 &&
                   ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) == 0
               ? 0
               : errno;
}

bool call_survives_stop(long call)
{
    static const long calls[] = {
        -1,        SYS_futex,    SYS_nanosleep, SYS_clock_nanosleep, SYS_restart_syscall,
        SYS_ppoll, SYS_pselect6, SYS_wait4,     SYS_waitid,          SYS_rt_sigsuspend,
#ifdef SYS_poll
        SYS_poll,  SYS_select,   SYS_pause,
#endif
    };
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        if (call == calls[i])
            return true;
    return false;
}

/* /dev/zero, /dev/full and the random devices end a long read early if the thread is to stop. Their
 * bytes are not used up, so nothing is lost by reading them again. 0 for any other call. */
static uint64_t size_of_cut_read(const struct sigwalk_process *process, int32_t tid,
                                 const struct cpu_tracee *tracee)
{
    enum { MEMORY_DEVICES = 1, ZERO = 5, URANDOM = 9, MOST_AT_ONCE = 0x7ffff000 };
    uint64_t size = least_of(tracee->arguments[tracee->call == SYS_read ? 2 : 1], MOST_AT_ONCE);
    if ((tracee->call != SYS_read && tracee->call != SYS_getrandom) || tracee->result <= 0 ||
        (uint64_t)tracee->result >= size)
        return 0;
    if (tracee->call == SYS_getrandom)
        return size;
    char name[64];
    struct stat status;
    snprintf(name, sizeof name, "task/%d/fd/%d", tid, (int)tracee->arguments[0]);
    bool is_endless = fstatat(process->folder, name, &status, 0) == 0 && S_ISCHR(status.st_mode) &&
                      major(status.st_rdev) == MEMORY_DEVICES && minor(status.st_rdev) >= ZERO &&
                      minor(status.st_rdev) <= URANDOM;
    return is_endless ? size : 0;
}

/* epoll_wait, sigtimedwait and a few more fail with EINTR after any stop. The thread was running a
 * moment ago, so such a call has only just begun, and can begin again with its whole time-out. A
 * seccomp policy may not allow restart_syscall, so there that goes for every call. */
static void mend_call(const struct sigwalk_process *process, bool has_seccomp, struct stop *stop)
{
    const struct cpu_tracee *tracee = &stop->tracee;
    if (tracee->call < 0)
        return;
    /* A descriptor is closed even if the call fails. */
    bool has_failed = tracee->result == -EINTR && tracee->call != SYS_close;
    stop->was_going_to_sleep =
        has_failed || (tracee->result <= RESTART_FIRST && tracee->result >= RESTART_BY_OTHER_CALL);
    stop->restarted_bytes = size_of_cut_read(process, stop->tid, tracee);
    if (has_failed || stop->restarted_bytes ||
        (has_seccomp && tracee->result == RESTART_BY_OTHER_CALL &&
         tracee->call != SYS_restart_syscall))
        cpu_set_tracee_result(stop->tid, RESTART_UNLESS_HANDLED);
}

bool stop_next(const struct sigwalk_process *process, bool has_seccomp, struct stop *stop)
{
    for (;;) {
        /* Without WNOWAIT the kernel would forget the thread's signal, which would be lost if we
         * were killed now. */
        siginfo_t info = {0};
        if (waitid(P_ALL, 0, &info, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) != 0 ||
            !info.si_pid)
            return false;
        if (info.si_code != CLD_TRAPPED) {
            /* This hands the exit on to its parent. */
            waitid(P_PID, (id_t)info.si_pid, &info, WEXITED | WNOHANG | __WALL);
            continue;
        }
        int signal = info.si_status & 0xff;
        bool is_event = info.si_status >> 8 != 0;
        *stop = (struct stop){.tid = info.si_pid, .signal = is_event ? 0 : signal};
        stop->has_registers = cpu_read_tracee(stop->tid, &stop->tracee);
        /* After job control's stop, calls fail as they would have without us. */
        bool is_for_job_control = is_event ? signal != SIGTRAP : signal == SIGSTOP;
        if (stop->has_registers && !is_for_job_control)
            mend_call(process, has_seccomp, stop);
        return true;
    }
}

void stop_release(const struct stop *stop)
{
    ptrace(PTRACE_DETACH, stop->tid, NULL, (void *)(long)stop->signal);
}
