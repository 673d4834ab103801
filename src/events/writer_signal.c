/* The event `signals`: the writer thread signals each thread that has run. A thread's handle is
 * its CPU clock when it was last signalled. */
#include "events/handler/weigh.h"
#include "events/source.h"
#include "os/handler/kernel.h"

#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static void count_from_now(const struct source *source, struct thread_slot *slot, uint64_t cpu_ns)
{
    start_cpu_time(source, slot, cpu_ns);
    atomic_store(&state_of(source, slot)->handle, cpu_ns);
}

static void signal_if_it_ran(struct thread_slot *slot, void *data)
{
    const struct source *source = data;
    _Atomic uintptr_t *last_signalled_ns = &state_of(source, slot)->handle;
    /* Real-time signals queue up, so a thread gets no more until it has taken the last. */
    if (!slot->armed_sources || atomic_load(&slot->has_signal_pending))
        return;
    uint64_t cpu_ns = read_clock(thread_clock(slot->thread.tid));
    /* Taking a signal costs CPU time too: that alone must not earn a sleeper the next one. */
    if (cpu_ns < atomic_load(last_signalled_ns) + source->period / 2)
        return;
    atomic_store(last_signalled_ns, cpu_ns);

    siginfo_t info = {.si_signo = source->signal, .si_code = SI_QUEUE};
    uint64_t cookie = signal_cookie(slot, source->index);
    memcpy(&info.si_value, &cookie, sizeof cookie);
    atomic_store(&slot->has_signal_pending, true);
    if (kernel_call(SYS_rt_tgsigqueueinfo, getpid(), slot->thread.tid, info.si_signo, (long)&info))
        atomic_store(&slot->has_signal_pending, false);
}

static uint64_t signal_running_threads(struct events *events, struct source *source,
                                       uint64_t now_ns)
{
    prctl(PR_SET_TIMERSLACK, 1);
    registry_visit(events->threads, signal_if_it_ran, source);
    return now_ns + source->period;
}

const struct source_type writer_signal_source = {
    .start_counting = count_from_now,
    .weigh = weigh_cpu_time,
    .claim_rest = claim_cpu_time,
    .tick = signal_running_threads,
    .needs_thread = true,
};
