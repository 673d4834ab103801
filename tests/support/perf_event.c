#include "shell.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

static const struct event {
    const char *name;
    uint32_t type;
    uint64_t config;
    bool happens_in_kernel;
} events[] = {
    {"task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, false},
    {"page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, false},
    {"context-switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, true},
    {"cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, false},
};

/* Earlier kernels kill a thread that has the signal blocked. */
static bool is_linux_5_19_or_later(void)
{
    struct utsname system;
    ASSERT_EQ(uname(&system), 0);
    return strverscmp(system.release, "5.19") >= 0;
}

void require_perf_event(const char *name)
{
    const struct event *event = events;
    while (strcmp(event->name, name) != 0)
        ASSERT_MSG(++event < events + sizeof events / sizeof *events, "unknown event %s", name);
    if (!is_linux_5_19_or_later())
        SKIP("this machine has no safe SIGTRAP for the perf event %s, before Linux 5.19", name);
    struct perf_event_attr attributes = {.type = event->type,
                                         .size = sizeof attributes,
                                         .config = event->config,
                                         .sample_period = 1000000,
                                         .disabled = true,
                                         .exclude_kernel = !event->happens_in_kernel,
                                         .exclude_hv = true,
                                         .remove_on_exec = true,
                                         .sigtrap = true};
    int fd = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0 && (errno == EACCES || errno == EPERM))
        SKIP("this machine denies the perf event %s", name);
    if (fd < 0 && (errno == ENOENT || errno == ENODEV || errno == ENOSYS || errno == EOPNOTSUPP))
        SKIP("this machine has no counter for the perf event %s", name);
    ASSERT_MSG(fd >= 0, "perf_event_open: %s", strerror(errno));
    close(fd);
}
