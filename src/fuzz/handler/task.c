#include "fuzz/handler/task.h"

#include "cpu.h"

#include <errno.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>

/* One walk may take this long. The second limit catches a wait for a lock. */
enum { HANG_CPU_SECONDS = 1, HANG_REAL_SECONDS = 30 };

static const int caught[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT, SIGPROF, SIGALRM};

static void on_signal(int number, siginfo_t *info, void *ucontext)
{
    (void)info;
    char *signal_stack = ((ucontext_t *)ucontext)->uc_stack.ss_sp;
    struct task *task = (struct task *)(void *)(signal_stack - offsetof(struct task, signal_stack));
    if (number == SIGPROF || number == SIGALRM) {
        uint64_t *seen = &task->progress_seen[number == SIGALRM];
        if (*seen != task->progress) {
            *seen = task->progress;
            return;
        }
        task->verdict = VERDICT_HANG;
    } else {
        task->signal = number;
        task->verdict = VERDICT_FAULT;
    }
    cpu_syscall(SYS_exit, 0, 0, 0, 0, 0, 0);
}

static void start_clock(int clock, time_t seconds)
{
    struct itimerval period = {{seconds, 0}, {seconds, 0}};
    cpu_syscall(SYS_setitimer, clock, (long)&period, 0, 0, 0, 0);
}

static int run_body(void *data)
{
    struct task *task = data;
    stack_t stack = {.ss_sp = task->signal_stack, .ss_size = sizeof task->signal_stack};
    cpu_syscall(SYS_sigaltstack, (long)&stack, 0, 0, 0, 0, 0);
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    uint64_t blocked = UINT64_MAX;
    for (size_t i = 0; i < sizeof caught / sizeof caught[0]; i++) {
        task->set_action(caught[i], &action, NULL);
        blocked &= ~(UINT64_C(1) << (caught[i] - 1));
    }
    cpu_syscall(SYS_rt_sigprocmask, SIG_SETMASK, (long)&blocked, 0, sizeof blocked, 0, 0);
    start_clock(ITIMER_PROF, HANG_CPU_SECONDS);
    start_clock(ITIMER_REAL, HANG_REAL_SECONDS);
    task->verdict = task->body(task->argument);
    return 0;
}

int task_run(struct task *task, enum verdict (*body)(void *), void *argument)
{
    task->body = body;
    task->argument = argument;
    task->progress = task->progress_seen[0] = task->progress_seen[1] = 0;
    task->verdict = VERDICT_SOUND;
    /* With no exit signal, the host's SIGCHLD handler and wait() never hear of it. */
    int pid = clone(run_body, task->stack + sizeof task->stack,
                    CLONE_VM | CLONE_VFORK | CLONE_FS | CLONE_FILES, task);
    if (pid < 0)
        return -errno;
    cpu_syscall(SYS_wait4, pid, 0, (long)__WCLONE, 0, 0, 0);
    return (int)task->verdict;
}
