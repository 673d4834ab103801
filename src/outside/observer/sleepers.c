#include "outside/observer/sleepers.h"

#include "os/handler/kernel.h"
#include "outside/observer/stop.h"
#include "outside/observer/stopped_samples.h"
#include "outside/proc_files.h"

#include <stdio.h>
#include <stdlib.h>

/* A thread that is never caught asleep was waiting for a CPU. After this many looks, that time is
 * no longer charged to its next sleep. */
enum { LOOKS_OWED = 4 };

static char state_of_thread(const struct observer *observer, const struct observed_thread *thread)
{
    char *stat =
        proc_slurp(proc_open(observer->process->folder, "task/%d/stat", thread->tid), NULL);
    char state = *proc_stat_field(stat, 3);
    free(stat);
    return state;
}

/* Under seccomp the kernel's way of going back to sleep may be forbidden. */
static bool may_stop(const struct observer *observer, const struct observed_thread *thread,
                     long call)
{
    char state = state_of_thread(observer, thread);
    return state == 'T' || (state == 'S' && call_survives_stop(call) && !observer->has_seccomp);
}

/* Brings the thread's kept stack up to date. False if it is running, or ran meanwhile. */
static bool keep_sleeping_stack(struct observer *observer, struct observed_thread *thread,
                                uint64_t patience_ns)
{
    struct kept_stack *kept = &thread->kept;
    struct thread_position position;
    if (kept->stack.frames && kept->is_checked && thread->runs == kept->last_run)
        return true;
    if (thread->purpose != NOT_STOPPING ||
        !thread_read_position(observer->process, thread->tid, &position) || position.is_running ||
        !position.pc)
        return false;
    kept->is_checked = kept->stack.frames && thread->runs <= kept->last_run &&
                       position.pc == kept->pc && position.sp == kept->sp;
    if (kept->is_checked)
        return true;

    if (!thread->thread_pointer)
        thread->thread_pointer = thread_guess_pointer(observer->process, thread->tid);
    struct sigwalk_registers registers = {.size = sizeof registers,
                                          .pc = position.pc,
                                          .known = 1U << CPU_SP,
                                          .thread_pointer = thread->thread_pointer};
    registers.value[CPU_SP] = position.sp;
    uint64_t runs = thread->runs;
    struct sigwalk_stack stack = observer_walk(observer, thread, registers, NULL);
    if (!thread_read_clock(observer->process, thread, read_clock(CLOCK_MONOTONIC)) ||
        thread->runs != runs)
        return false;
    thread_keep_stack(thread, &stack, runs);
    kept->pc = position.pc;
    kept->sp = position.sp;
    kept->is_checked = true;
    /* With only two registers, a walk may have to guess. */
    if (!stack_is_whole(&stack) && may_stop(observer, thread, position.call)) {
        kept->is_checked = false;
        keep_by_stop(observer, thread, patience_ns);
    }
    return true;
}

static uint64_t claim_up_to(uint64_t *counted, uint64_t now)
{
    uint64_t claimed = now - least_of(*counted, now);
    *counted += claimed;
    return claimed;
}

void sample_sleepers(struct observer *observer, uint64_t gap_ns)
{
    for (size_t i = 0; i < observer->threads.count; i++) {
        struct observed_thread *thread = observer->threads.all[i];
        bool is_asleep = keep_sleeping_stack(observer, thread, NS_PER_MS);
        /* A clock that runs while the thread does not. A running thread's makes it fast. */
        uint64_t off_cpu_ns = read_clock(CLOCK_MONOTONIC) - thread->cpu_ns;
        uint64_t owed_ns = is_asleep ? 0 : LOOKS_OWED * gap_ns + CLOCK_LAG_NS;
        uint64_t weight = claim_up_to(&thread->counted_off_cpu_ns, off_cpu_ns - owed_ns);
        if (weight && is_asleep)
            observer_submit(observer, thread, METRIC_OFF_CPU, 0, weight, &thread->kept.stack, NULL);
        else if (weight && state_of_thread(observer, thread) != 'Z')
            observer_submit_unsampled(observer, thread, METRIC_OFF_CPU, weight);
    }
}

static const char *state_name(char state)
{
    switch (state) {
    case 'R':
        return "running";
    case 'D':
        return "uninterruptible sleep";
    case 'T':
    case 't':
        return "stopped";
    case 'Z':
    case 'X':
    case '\0':
        return NULL;
    default:
        return "sleeping";
    }
}

/* Returns its state, or NULL if it has ended. */
static const char *keep_any_stack(struct observer *observer, struct observed_thread *thread)
{
    enum { TRIES = 100 };
    const char *state = NULL;
    for (int i = 0; i < TRIES && (state = state_name(state_of_thread(observer, thread))); i++) {
        struct thread_position position;
        thread_read_clock(observer->process, thread, read_clock(CLOCK_MONOTONIC));
        if (keep_sleeping_stack(observer, thread, NS_PER_SECOND))
            return state[0] == 'r' ? "sleeping" : state;
        if (thread_read_position(observer->process, thread->tid, &position) &&
            position.is_running &&
            (keep_by_stop(observer, thread, NS_PER_SECOND) || thread->purpose != NOT_STOPPING))
            return "running";
    }
    return state;
}

void submit_all_stacks(struct observer *observer)
{
    for (size_t i = 0; i < observer->threads.count; i++) {
        struct observed_thread *thread = observer->threads.all[i];
        struct label label = {.key = "state"};
        const char *state = keep_any_stack(observer, thread);
        struct sigwalk_stack none = {.frames = observer->frames,
                                     .stop = SIGWALK_STOP_UNKNOWN_REGISTER};
        if (!state)
            continue;
        snprintf(label.value, sizeof label.value, "%s", state);
        /* The queue holds 8 MiB, and a process may have many deep stacks. */
        if (queue_is_filling(&observer->channel.queue))
            remote_flush(&observer->remote, 10 * NS_PER_SECOND);
        observer_submit(observer, thread, METRIC_THREADS, 0, 1,
                        thread->kept.stack.frames ? &thread->kept.stack : &none, &label);
    }
}
