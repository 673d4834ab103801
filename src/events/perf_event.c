#include "events/perf_event.h"

#include "os/handler/kernel.h"
#include "os/notes.h"
#include "os/perf_abi.h"
#include "os/system.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static struct perf_attributes attributes;

static int open_event(int32_t tid, uint64_t cookie, uint64_t more_flags)
{
    struct perf_attributes own = attributes;
    own.signal_data = cookie;
    own.flags |= more_flags;
    return (int)cpu_syscall(SYS_perf_event_open, (long)&own, tid, -1, -1, PERF_CLOSE_ON_EXEC, 0);
}

static int try_event(void)
{
    int fd = open_event(0, 0, PERF_DISABLED);
    return fd < 0 ? fd : close(fd);
}

static void explain(const struct event_type *event, int problem, char error[OPTION_ERROR_SIZE])
{
    char paranoid[16] = "unknown";
    read_small_file("/proc/sys/kernel/perf_event_paranoid", paranoid, sizeof paranoid);
    paranoid[strcspn(paranoid, "\n")] = '\0';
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

int perf_prepare(const struct event_type *event, uint64_t period, char error[OPTION_ERROR_SIZE])
{
    /* SIGTRAP is raised on the way back to user mode, so it interrupts no system call. An
     * ordinary signal for a context switch would wake the very thread that is going to sleep. */
    attributes = (struct perf_attributes){
        .type = event->perf_type,
        .size = sizeof attributes,
        .config = event->perf_config,
        .sample_period = period,
        .flags = PERF_SIGTRAP | PERF_REMOVE_ON_EXEC | PERF_EXCLUDE_HYPERVISOR,
    };
    int result = try_event();
    bool only_in_kernel =
        event->perf_type == PERF_SOFTWARE && event->perf_config == PERF_CONTEXT_SWITCHES;
    if (result == -EACCES && !only_in_kernel) {
        attributes.flags |= PERF_EXCLUDE_KERNEL;
        result = try_event();
        if (result == 0)
            notes_add("%s fires in user mode only; to include system calls, run `sysctl "
                      "kernel.perf_event_paranoid=1`",
                      event->name);
    }
    if (result != 0)
        explain(event, -result, error);
    return result;
}

static size_t ring_size(void)
{
    return 2 * (size_t)getpagesize();
}

int perf_attach(struct thread_slot *slot)
{
    int fd = open_event(slot->thread.tid, slot_cookie(slot), 0);
    if (fd < 0)
        return fd;
    /* The mapping keeps the event alive, so that it takes up none of the host's descriptors.
     * Read-only, it wraps round for ever. */
    const uint8_t *ring = mmap(NULL, ring_size(), PROT_READ, MAP_SHARED, fd, 0);
    int result = ring == MAP_FAILED ? -errno : 0;
    kernel_call(SYS_close, fd, 0, 0, 0);
    if (result == 0) {
        atomic_store(&slot->counted_overflows, 0);
        atomic_store(&slot->perf_ring, ring);
    }
    return result;
}

void perf_detach(struct thread_slot *slot)
{
    munmap((void *)atomic_exchange(&slot->perf_ring, NULL), ring_size());
}
