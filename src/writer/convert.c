#include "writer/convert.h"

#include "os/handler/kernel.h"
#include "os/notes.h"
#include "os/own_signal.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/wait.h>

enum { MOST_DESCRIPTORS = 1 << 16, GRACE_MS = 400 };

/* Both helpers run in the host's memory, with the thread-local storage of the thread that made
 * them, so they make raw system calls only. */
static int run_command(void *argument)
{
    struct converter *job = argument;
    const char *arguments[] = {job->program, "report",    "-f",         job->format,
                               "-o",         job->report, job->capture, NULL};
    const char *environment[] = {NULL};
    change_signal_mask(SIG_SETMASK, 0);
    return (int)kernel_call(SYS_execve, (long)job->program, (long)arguments, (long)environment, 0);
}

static void drop_descriptors(void)
{
    if (kernel_call(CLOSE_RANGE_CALL, 0, UINT_MAX, 0, 0) != 0)
        for (int fd = 0; fd < MOST_DESCRIPTORS; fd++)
            kernel_call(SYS_close, fd, 0, 0, 0);
    for (int fd = 0; fd < 3; fd++)
        kernel_call(SYS_openat, AT_FDCWD, (long)"/dev/null", O_RDWR, 0);
}

/* An exec gives a child SIGCHLD back, so the command must be a grandchild. */
static int supervise(void *argument)
{
    struct converter *job = argument;
    drop_descriptors();
    kernel_call(SYS_setsid, 0, 0, 0, 0);
    uint64_t default_action[4] = {0};
    for (int signo = 1; signo <= 64; signo++)
        kernel_call(SYS_rt_sigaction, signo, (long)default_action, 0, sizeof(uint64_t));
    if (job->is_shared)
        sleep_for(GRACE_MS * NS_PER_MS);

    int status = 1;
    int child = clone(run_command, job->stacks[1] + CONVERTER_STACK_SIZE,
                      CLONE_VM | CLONE_VFORK | SIGCHLD, job);
    if (child < 0 || kernel_call(SYS_wait4, child, (long)&status, 0, 0) < 0 || status != 0)
        return 1;
    return kernel_call(SYS_unlinkat, AT_FDCWD, (long)job->capture, 0, 0) != 0;
}

static void note_failure(const struct converter *job)
{
    notes_add("%s could not write %s; the capture is kept as %s", job->program, job->report,
              job->capture);
}

static void reap(struct converter *job, bool wait)
{
    int pid = atomic_load(&job->supervisor), status = 0;
    if (!pid)
        return;
    long result;
    do
        result =
            kernel_call(SYS_wait4, pid, (long)&status, (long)__WCLONE | (wait ? 0 : WNOHANG), 0);
    while (result == -EINTR);
    if (result != 0 && atomic_exchange(&job->supervisor, 0) && status != 0)
        note_failure(job);
}

void convert_start(struct converter jobs[MAX_CONVERTERS], const char *program, const char *capture,
                   const char *format, const char *report, bool is_shared)
{
    convert_reap(jobs, false);
    struct converter *job = jobs;
    while (atomic_load(&job->supervisor) && job < jobs + MAX_CONVERTERS - 1)
        job++;
    reap(job, true);
    snprintf(job->program, sizeof job->program, "%s", program);
    snprintf(job->capture, sizeof job->capture, "%s", capture);
    snprintf(job->report, sizeof job->report, "%s", report);
    job->format = format;
    job->is_shared = is_shared;

    /* With no exit signal, only a wait with __WCLONE sees it. */
    uint64_t mask = block_signals();
    int pid = clone(supervise, job->stacks[0] + CONVERTER_STACK_SIZE, CLONE_VM, job);
    change_signal_mask(SIG_SETMASK, mask);
    if (pid < 0)
        note_failure(job);
    else
        atomic_store(&job->supervisor, pid);
}

void convert_reap(struct converter jobs[MAX_CONVERTERS], bool wait)
{
    for (size_t i = 0; i < MAX_CONVERTERS; i++)
        reap(&jobs[i], wait);
}
