#include "outside/observer/rounds.h"

#include "os/handler/kernel.h"
#include "os/system.h"
#include "outside/observer/children.h"
#include "outside/observer/sleepers.h"
#include "outside/observer/snapshots.h"
#include "outside/observer/stopped_samples.h"
#include "outside/observer/weights.h"
#include "outside/proc_files.h"

#include <fcntl.h>
#include <stdlib.h>

/* The collector's gate and the process's children are looked at this often, at the least. */
#define LONGEST_GAP_NS (100 * NS_PER_MS)
#define IDLE_AFTER_NS (2 * NS_PER_SECOND)
#define SHORTEST_GAP_NS (100 * NS_PER_US)

/* Reading every thread's clock gets at most one part in so many of a CPU. */
enum { CENSUS_SHARE = 20 };

struct rounds {
    uint64_t start_ns, ran_ns; /* the second is when the process last used a CPU */
    uint64_t next_census_ns, next_check_ns, last_look_ns, next_look_ns;
    int32_t older_pid, newer_pid;
    timer_t timer;
    bool has_timer;
};

static clockid_t process_clock(const struct observer *observer)
{
    return (clockid_t)(~(uint32_t)observer->process->pid << 3 | 2);
}

bool read_cpu_clock(struct observer *observer)
{
    uint64_t cpu_ns = read_clock(process_clock(observer));
    observer->cpu_ns = most_of(observer->cpu_ns, cpu_ns);
    return cpu_ns != 0;
}

static void read_thread(struct observer *observer, struct observed_thread *thread, uint64_t now_ns)
{
    if (thread_read_clock(observer->process, thread, now_ns) && thread->ran_ns == now_ns &&
        !observer->is_alone)
        announce_children(observer, thread);
}

/* Finds the new threads and the ended ones, and reads every clock. */
static void take_census(struct observer *observer, bool counts_past, uint64_t now_ns)
{
    struct threads *threads = &observer->threads;
    threads_list(threads, observer->process);
    for (size_t i = 0; i < threads->count; i++) {
        struct observed_thread *thread = threads->all[i];
        bool is_new = !thread->counted_off_cpu_ns;
        if (!thread->is_listed) {
            if (thread->ring_file >= 0)
                snapshots_take(observer, thread);
            snapshots_end(observer, thread);
            continue;
        }
        read_thread(observer, thread, now_ns);
        if (!is_new)
            continue;
        thread->is_young = counts_past;
        thread->counted_cpu_ns = counts_past ? 0 : thread->cpu_ns;
        thread->counted_off_cpu_ns = now_ns - thread->cpu_ns;
    }
    threads_drop_unlisted(threads);
}

void rounds_begin(struct observer *observer, bool counts_past)
{
    read_cpu_clock(observer);
    observer->counted_cpu_ns = observer->cpu_ns;
    take_census(observer, false, read_clock(CLOCK_MONOTONIC));
    for (size_t i = 0; i < observer->threads.count; i++)
        observer->threads.all[i]->is_young = counts_past;
}

static bool is_running(const struct observer *observer, const struct observed_thread *thread)
{
    struct thread_position position;
    return thread_read_position(observer->process, thread->tid, &position) && position.is_running;
}

static void sample_thread(struct observer *observer, struct observed_thread *thread,
                          uint64_t now_ns)
{
    if (thread->ring_file >= 0)
        snapshots_take(observer, thread);
    if (thread->ring_file >= 0)
        return;
    if (!observer->takes_snapshots || thread->stops_left) {
        sample_by_stop(observer, thread, now_ns);
    } else if (uncounted_cpu_ns(thread) >= (int64_t)observer->options.interval_ns / 8 ||
               is_running(observer, thread)) {
        if (!snapshots_begin(observer, thread))
            sample_by_stop(observer, thread, now_ns);
    }
}

/* Random gaps cannot fall in step with the process's own periodic work. */
static uint64_t about(uint64_t ns)
{
    return ns - ns / 4 + random_number() % (ns / 2 + 1);
}

static void read_clocks(struct observer *observer, struct rounds *rounds, uint64_t now_ns)
{
    const struct options *options = &observer->options;
    bool looks = options->wall_ns && now_ns >= rounds->next_look_ns;
    for (size_t i = 0; !looks && i < observer->threads.count; i++)
        if (thread_is_busy(observer->threads.all[i], now_ns))
            read_thread(observer, observer->threads.all[i], now_ns);
    if (!looks && (now_ns < rounds->next_census_ns || unexplained_cpu_ns(observer) <= 0))
        return;
    uint64_t cpu_before_ns = read_clock(CLOCK_THREAD_CPUTIME_ID);
    take_census(observer, true, now_ns);
    count_ended_threads(observer);
    if (looks) {
        sample_sleepers(observer, most_of(now_ns - rounds->last_look_ns, options->wall_ns));
        rounds->last_look_ns = now_ns;
    }
    uint64_t pause_ns = CENSUS_SHARE * (read_clock(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns);
    rounds->next_census_ns = now_ns + pause_ns / 4;
    if (looks)
        rounds->next_look_ns = now_ns + most_of(about(options->wall_ns), pause_ns);
}

/* What changes seldom, and costs more to learn. False after an exec. */
static bool check_process(struct observer *observer, struct rounds *rounds, uint64_t now_ns)
{
    /* The child of a vfork soon calls exec, and only this check notices. */
    bool is_new = now_ns < rounds->start_ns + LONGEST_GAP_NS;
    if (now_ns < rounds->next_check_ns || now_ns > rounds->ran_ns + IDLE_AFTER_NS)
        return process_is_unchanged(observer->process, is_new);
    rounds->next_check_ns = now_ns + LONGEST_GAP_NS;
    rounds->older_pid = rounds->newer_pid;
    rounds->newer_pid = newest_pid();
    observer_check_seccomp(observer);
    return process_is_unchanged(observer->process, true);
}

/* A timer on the process's CPU clock wakes us when it starts to run again. */
static uint64_t sleep_while_idle(struct observer *observer, struct rounds *rounds)
{
    struct sigevent notice = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGALRM};
    if (!rounds->has_timer)
        rounds->has_timer = timer_create(process_clock(observer), &notice, &rounds->timer) == 0;
    if (rounds->has_timer)
        timer_settime(rounds->timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL);
    return LONGEST_GAP_NS;
}

/* Returns when the next is due. */
static uint64_t run_round(struct observer *observer, struct rounds *rounds, uint64_t now_ns)
{
    const struct options *options = &observer->options;
    uint64_t cpu_before_ns = observer->cpu_ns;
    read_cpu_clock(observer);
    if (observer->cpu_ns != cpu_before_ns)
        rounds->ran_ns = now_ns;
    link_take_frame_indexes(observer->channel.link);
    read_clocks(observer, rounds, now_ns);
    for (size_t i = 0; i < observer->threads.count; i++)
        if (thread_is_busy(observer->threads.all[i], now_ns))
            sample_thread(observer, observer->threads.all[i], now_ns);
    process_inspect(observer->process);

    uint64_t gap_ns =
        now_ns > rounds->ran_ns + IDLE_AFTER_NS
            ? sleep_while_idle(observer, rounds)
            : about(most_of(least_of(options->interval_ns, LONGEST_GAP_NS), SHORTEST_GAP_NS));
    return options->wall_ns ? least_of(now_ns + gap_ns, rounds->next_look_ns) : now_ns + gap_ns;
}

void rounds_run(struct observer *observer)
{
    uint64_t now_ns = read_clock(CLOCK_MONOTONIC), next_ns = now_ns;
    struct rounds rounds = {.start_ns = now_ns,
                            .ran_ns = now_ns,
                            .last_look_ns = now_ns,
                            .newer_pid = observer->process->pid};
    rounds.older_pid = rounds.newer_pid = observer->is_new ? observer->process->pid : newest_pid();
    while (channel_gate(&observer->channel) != GATE_SHUT) {
        now_ns = read_clock(CLOCK_MONOTONIC);
        if (!check_process(observer, &rounds, now_ns))
            break;
        if (now_ns >= next_ns || now_ns > rounds.ran_ns + IDLE_AFTER_NS)
            next_ns = run_round(observer, &rounds, now_ns);
        observer_wait(observer, next_ns);
        take_stops(observer);
    }
    finish_stops(observer);
    if (!pages_exist(&observer->process->pages))
        announce_orphans(observer, rounds.older_pid);
}
