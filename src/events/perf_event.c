/* Perf events that signal a thread at each overflow. */
#include "events/handler/kernel_samples.h"
#include "events/handler/triggers.h"
#include "events/handler/weigh.h"
#include "events/perf_probe.h"
#include "events/perf_refusal.h"
#include "events/source.h"
#include "os/handler/kernel.h"
#include "os/notes.h"
#include "os/perf_abi.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CHAIN_RING_BYTES = 32 << 10 };

static int try_event(const struct source *source)
{
    int fd = perf_open(source, 0, 0, PERF_DISABLED);
    return fd < 0 ? fd : close(fd);
}

static int refuse_if_forced(const struct event_type *event, char error[OPTION_ERROR_SIZE])
{
    static bool is_known_safe;
    int result = is_known_safe ? 0 : probe_blocked_perf_trap();
    is_known_safe = result == 0;
    if (result == -ENOTSUP)
        option_error(error,
                     "on this kernel %s would kill a program that blocks SIGTRAP, as libc does: "
                     "use the event cpu, or Linux 5.19 or later",
                     event->name);
    else if (result != 0)
        option_error(error, "cannot check that %s is safe on this kernel (%s): use the event cpu",
                     event->name, strerror(-result));
    return result;
}

static int prepare(struct source *source, char error[OPTION_ERROR_SIZE])
{
    const struct event_type *event = source->event;
    /* SIGTRAP is raised on the way back to user mode, so it interrupts no system call. An
     * ordinary signal for a context switch would wake the very thread that is going to sleep. */
    source->page_size = (size_t)getpagesize();
    source->perf_ring_size =
        source->page_size +
        most_of(source->page_size, source->kernel_module ? CHAIN_RING_BYTES : 0);
    source->perf_flags = PERF_SIGTRAP | PERF_REMOVE_ON_EXEC | PERF_EXCLUDE_HYPERVISOR;
    int result = try_event(source);
    if (source->kernel_module && (result == -EACCES || result == -EPERM)) {
        explain_kernel_refusal(-result, error);
        return result;
    }
    bool only_in_kernel =
        event->perf_type == PERF_SOFTWARE && event->perf_config == PERF_CONTEXT_SWITCHES;
    if (result == -EACCES && !only_in_kernel) {
        source->perf_flags |= PERF_EXCLUDE_KERNEL;
        result = try_event(source);
        if (result == 0)
            notes_add("%s fires in user mode only; to include system calls, run `sysctl "
                      "kernel.perf_event_paranoid=1`",
                      event->name);
    }
    if (result != 0)
        explain_perf_refusal(event, -result, error);
    return result != 0 || source->is_inherited ? result : refuse_if_forced(event, error);
}

static const char arming_failure[] = "some threads are not sampled: the kernel refused their perf "
                                     "events; raise `ulimit -l` or kernel.perf_event_mlock_kb";

const struct source_type perf_time_source = {
    .prepare = prepare,
    .arm = perf_arm,
    .disarm = perf_disarm,
    .arming_failure = arming_failure,
    .start_counting = start_cpu_time,
    .weigh = weigh_cpu_time,
    .claim_rest = claim_cpu_time,
};

static uint64_t claim_overflows(struct events *events, const struct source *source,
                                struct thread_slot *slot, uint64_t cpu_ns)
{
    return weigh_overflows(events, source, slot, cpu_ns, NULL);
}

const struct source_type perf_count_source = {
    .prepare = prepare,
    .arm = perf_arm,
    .disarm = perf_disarm,
    .arming_failure = arming_failure,
    .start_counting = start_overflows,
    .weigh = weigh_overflows,
    .claim_rest = claim_overflows,
};

const struct source_type kernel_time_source = {
    .prepare = prepare,
    .arm = perf_arm,
    .disarm = perf_disarm,
    .arming_failure = arming_failure,
    .start_counting = start_cpu_time,
    .weigh = weigh_kernel_chains,
    .submit = submit_kernel_chains,
    .claim_rest = claim_cpu_time,
};

const struct source_type kernel_count_source = {
    .prepare = prepare,
    .arm = perf_arm,
    .disarm = perf_disarm,
    .arming_failure = arming_failure,
    .start_counting = start_overflows,
    .weigh = weigh_kernel_chains,
    .submit = submit_kernel_chains,
};
