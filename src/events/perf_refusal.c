#include "events/perf_refusal.h"

#include "cpu.h"
#include "os/perf_abi.h"
#include "os/system.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { LEVEL_SIZE = 16 };

static void read_paranoia(char level[LEVEL_SIZE])
{
    if (read_small_file("/proc/sys/kernel/perf_event_paranoid", level, LEVEL_SIZE) <= 0)
        memcpy(level, "unknown", sizeof "unknown");
    level[strcspn(level, "\n")] = '\0';
}

void explain_perf_refusal(const struct event_type *event, int problem,
                          char error[OPTION_ERROR_SIZE])
{
    char paranoid[LEVEL_SIZE];
    read_paranoia(paranoid);
    if (problem == ENOENT || problem == EOPNOTSUPP || problem == ENODEV)
        option_error(error,
                     "this machine has no %s counter, as is usual in a virtual one: enable its "
                     "virtual PMU, or use the event cpu or task-clock",
                     event->name);
    else if (problem == EACCES || problem == EPERM)
        option_error(error,
                     "the kernel refuses %s (perf_event_paranoid is %s): run `sysctl "
                     "kernel.perf_event_paranoid=1`, or grant CAP_PERFMON; in a container, "
                     "seccomp must allow perf_event_open. The event cpu needs none of this",
                     event->name, paranoid);
    else if (problem == E2BIG || problem == EINVAL)
        option_error(error, "%s needs Linux 5.13 or later: use the event cpu", event->name);
    else
        option_error(error, "perf_event_open fails for %s (%s): use the event cpu", event->name,
                     strerror(problem));
}

const char *explain_kernel_refusal(int problem, char error[OPTION_ERROR_SIZE])
{
    char paranoid[LEVEL_SIZE];
    read_paranoia(paranoid);
    if (problem == EACCES || problem == EPERM)
        option_error(error,
                     "the kernel refuses to show its frames (perf_event_paranoid is %s): run as "
                     "root, or run `sysctl kernel.perf_event_paranoid=1`; in a container, seccomp "
                     "must allow perf_event_open",
                     paranoid);
    else
        option_error(error,
                     "kernel frames need perf events, which fail here (%s): leave out --kernel",
                     strerror(problem));
    return error;
}

bool kernel_frames_are_allowed(char error[OPTION_ERROR_SIZE])
{
    struct perf_attributes attributes = {.type = PERF_SOFTWARE,
                                         .size = PERF_ATTRIBUTES_WITH_CLOCK,
                                         .config = PERF_TASK_CLOCK,
                                         .flags = PERF_DISABLED};
    long fd = cpu_syscall(SYS_perf_event_open, (long)&attributes, 0, -1, -1, PERF_CLOSE_ON_EXEC, 0);
    if (fd < 0)
        explain_kernel_refusal((int)-fd, error);
    else
        close((int)fd);
    return fd >= 0;
}
