#include "outside/observer/stopped_samples.h"

#include "os/handler/kernel.h"
#include "outside/observer/stop.h"
#include "outside/observer/weights.h"
#include "outside/refusal.h"

/* A thread that has a CPU stops well within this. */
#define PROMPT_STOP_NS (500 * NS_PER_US)
#define LAST_PATIENCE_NS (200 * NS_PER_MS)

enum { OVERDUE_INTERVALS = 4 };

/* Some ten times what the slowest of the devices takes. */
enum { NS_PER_RESTARTED_BYTE = 32 };

static struct sigwalk_stack walk_stopped(struct observer *observer, struct observed_thread *thread,
                                         const struct stop *stop)
{
    struct sigwalk_registers registers = registers_for_walk(&stop->tracee.registers);
    registers.thread_pointer = thread->thread_pointer = stop->tracee.thread_pointer;
    return observer_walk(observer, thread, registers, NULL);
}

/* A thread that has just been woken counts as running, but its wait for a CPU uses none. */
static bool was_only_waking(struct observer *observer, struct observed_thread *thread,
                            const struct stop *stop, uint64_t now_ns)
{
    return stop->tracee.call >= 0 && thread_read_clock(observer->process, thread, now_ns) &&
           thread->runs != thread->runs_at_request &&
           uncounted_cpu_ns(thread) < (int64_t)(OVERDUE_INTERVALS * observer->options.interval_ns);
}

/* Keeps three quarters of the thread's time for itself, and lets a read that was begun again end.
 */
static void set_next_stop(struct observer *observer, struct observed_thread *thread,
                          const struct stop *stop, uint64_t now_ns, uint64_t cost_ns)
{
    uint64_t interval_ns = observer->options.interval_ns;
    thread->next_stop_ns = now_ns + 4 * cost_ns + stop->restarted_bytes * NS_PER_RESTARTED_BYTE;
    if (4 * cost_ns > interval_ns)
        observer->channel.counters->backoffs++;
}

static void sample_stopped(struct observer *observer, struct observed_thread *thread,
                           const struct stop *stop)
{
    uint64_t now_ns = read_clock(CLOCK_MONOTONIC);
    bool is_sample = stop->has_registers && !stop->was_going_to_sleep &&
                     !was_only_waking(observer, thread, stop, now_ns);
    uint64_t cpu_before_ns = read_clock(CLOCK_THREAD_CPUTIME_ID);
    struct sigwalk_stack stack = {0};
    if (is_sample)
        stack = walk_stopped(observer, thread, stop);
    stop_release(stop);
    set_next_stop(observer, thread, stop, now_ns,
                  read_clock(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns);

    thread_read_clock(observer->process, thread, now_ns);
    int64_t due_ns = uncounted_cpu_ns(thread);
    thread->was_busy = is_sample && due_ns >= (int64_t)observer->options.interval_ns / 2;
    if (!is_sample || due_ns <= 0 ||
        (!stack_is_whole(&stack) && !process_is_unchanged(observer->process, true)))
        return;
    thread->stops_left -= thread->stops_left > 0;
    observer_submit(observer, thread, METRIC_CPU, now_ns,
                    weigh_sample(observer, thread, (uint64_t)due_ns), &stack, NULL);
}

static void keep_stopped(struct observer *observer, struct observed_thread *thread,
                         const struct stop *stop)
{
    if (stop->has_registers) {
        struct sigwalk_stack stack = walk_stopped(observer, thread, stop);
        thread_read_clock(observer->process, thread, read_clock(CLOCK_MONOTONIC));
        /* It must run once more, to go back to sleep. */
        thread_keep_stack(thread, &stack, thread->runs + 1);
    }
    stop_release(stop);
}

void take_stops(struct observer *observer)
{
    for (struct stop stop; stop_next(observer->process, observer->has_seccomp, &stop);) {
        struct observed_thread *thread = threads_find(&observer->threads, stop.tid);
        enum stop_purpose purpose = thread ? thread->purpose : NOT_STOPPING;
        if (purpose == STOP_FOR_CPU)
            sample_stopped(observer, thread, &stop);
        else if (purpose == STOP_TO_KEEP)
            keep_stopped(observer, thread, &stop);
        else
            stop_release(&stop);
        if (thread)
            thread->purpose = NOT_STOPPING;
    }
}

static void await_stop(struct observer *observer, const struct observed_thread *thread,
                       uint64_t deadline_ns)
{
    for (take_stops(observer);
         thread->purpose != NOT_STOPPING && read_clock(CLOCK_MONOTONIC) < deadline_ns;
         take_stops(observer))
        observer_wait(observer, deadline_ns);
}

/* A thread that is ending is refused too, and so is one that another observer holds just now. */
static void count_refusal(struct observer *observer, int error)
{
    enum { LASTING = 20 };
    static unsigned in_a_row;
    in_a_row = error == EPERM || error == EACCES || error == ENOSYS ? in_a_row + 1 : 0;
    char reason[REFUSAL_SIZE];
    if (in_a_row == LASTING)
        observer_warn(observer, "some time is unsampled: %s",
                      explain_refusal(observer->process->pid, -EACCES, reason));
}

static bool stop_for(struct observer *observer, struct observed_thread *thread,
                     enum stop_purpose purpose, uint64_t patience_ns)
{
    int error = stop_request(thread->tid);
    count_refusal(observer, error);
    if (error)
        return false;
    thread->purpose = purpose;
    thread->runs_at_request = thread->runs;
    await_stop(observer, thread, read_clock(CLOCK_MONOTONIC) + patience_ns);
    return thread->purpose == NOT_STOPPING;
}

void sample_by_stop(struct observer *observer, struct observed_thread *thread, uint64_t now_ns)
{
    struct thread_position position;
    bool is_due = thread->was_busy || thread->is_young ||
                  uncounted_cpu_ns(thread) >= (int64_t)observer->options.interval_ns / 2;
    if (!is_due || thread->purpose != NOT_STOPPING || now_ns < thread->next_stop_ns)
        return;
    thread->was_busy = false;
    if (!thread_read_position(observer->process, thread->tid, &position))
        count_refusal(observer, errno);
    else if (position.is_running)
        stop_for(observer, thread, STOP_FOR_CPU, PROMPT_STOP_NS);
}

bool keep_by_stop(struct observer *observer, struct observed_thread *thread, uint64_t patience_ns)
{
    return thread->purpose == NOT_STOPPING && stop_for(observer, thread, STOP_TO_KEEP, patience_ns);
}

void finish_stops(struct observer *observer)
{
    uint64_t deadline_ns = read_clock(CLOCK_MONOTONIC) + LAST_PATIENCE_NS;
    for (size_t i = 0; i < observer->threads.count && pages_exist(&observer->process->pages); i++)
        await_stop(observer, observer->threads.all[i], deadline_ns);
    take_stops(observer);
}
