/* sigwalk-observer PID REASON HAS_AGENTS OPTIONS: the collector starts one for each program that it
 * samples from outside. A runtime's caches then serve one process, and a crash here harms nothing
 * else. */
#include "events/kernel_module.h"
#include "events/perf_refusal.h"
#include "events/source.h"
#include "options/event_list.h"
#include "os/handler/kernel.h"
#include "outside/observer/rounds.h"
#include "outside/observer/sleepers.h"
#include "outside/observer/snapshots.h"
#include "outside/observer/stopped_samples.h"
#include "outside/observer/target.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum { PIDFD_OPEN_CALL = 434 };

/* It ends when the recording does. A signal could end it with a thread half stopped. */
static int take_signals(void)
{
    sigset_t set;
    sigfillset(&set);
    sigprocmask(SIG_SETMASK, &set, NULL);
    signal(SIGCHLD, SIG_DFL);
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    sigaddset(&set, SIGALRM);
    return signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

static bool wait_for_gate(struct arena_header *arena)
{
    while (!collector_has_stopped(arena) && atomic_load(&arena->gate) != GATE_OPEN)
        sleep_for(10 * NS_PER_MS);
    return !collector_has_stopped(arena);
}

static bool open_channel(struct observer *observer, enum observer_reason reason)
{
    const struct options *options = &observer->options;
    struct metric_info *metrics = observer->channel.metrics;
    struct channel_owner *owner = remote_claim(&observer->remote, &observer->channel, false);
    if (!owner)
        return false;
    metric_define(&metrics[METRIC_CPU], "cpu", "nanoseconds", options->interval_ns, "");
    metric_define(&metrics[METRIC_OFF_CPU], "off-cpu", "nanoseconds", options->wall_ns, "");
    metric_define(&metrics[METRIC_THREADS], "threads", "count", 1, "");
    target_describe(observer, owner);
    observer->is_alone = reason == OBSERVE_STACKS;
    observer->is_new = !observer->is_alone && target_is_new(observer);
    bool counts_start_up =
        observer->is_new || (reason == OBSERVE_NEW_PROGRAM && !options->delay_ns);
    rounds_begin(observer, observer->is_new);
    owner->measures_cpu_time = !observer->is_alone;
    owner->start_cpu_ns = observer->cpu_ns;
    owner->counts_start_up = counts_start_up;
    remote_publish(&observer->remote);
    return true;
}

static void choose_method(struct observer *observer)
{
    char reason[OPTION_ERROR_SIZE];
    observer->kernel_module = observer->options.kernel ? kernel_module() : 0;
    int error = snapshots_probe(observer);
    observer->takes_snapshots = !error;
    if (error && observer->kernel_module)
        observer_warn(observer, "%s", explain_kernel_refusal(error, reason));
    if (error)
        observer->kernel_module = 0;
}

static void sample(struct observer *observer)
{
    const char *event = event_needing_agent(&observer->options);
    if (event)
        observer_warn(observer,
                      "a program that was sampled from outside has no %s, which needs the agent",
                      event);
    choose_method(observer);
    rounds_run(observer);
    bool goes_on = channel_gate(&observer->channel) != GATE_SHUT;
    /* After an exec, the rest is the next program's. */
    if (observer->process_end < 0 || !goes_on)
        read_cpu_clock(observer);
    observer_submit_unsampled(observer, NULL, METRIC_CPU,
                              observer->cpu_ns -
                                  least_of(observer->cpu_ns, observer->counted_cpu_ns));
    if (goes_on && observer->process_end >= 0)
        arena_request_observer(&observer->remote.client, observer->process->pid,
                               OBSERVE_NEW_PROGRAM);
}

static bool begin(struct observer *observer, int32_t pid, enum observer_reason reason)
{
    if (!wait_for_gate(observer->remote.client.arena) || !target_open(observer, pid, reason))
        return false;
    observer->process->description.is_sole = true;
    observer->process_end = (int)kernel_call(PIDFD_OPEN_CALL, pid, 0, 0, 0);
    observer->frames =
        calloc(MAX_KERNEL_FRAMES + observer->options.depth, sizeof *observer->frames);
    if (!observer->frames)
        return false;
    observer->frames += MAX_KERNEL_FRAMES;
    observer_check_seccomp(observer);
    return open_channel(observer, reason);
}

int main(int argc, char **argv)
{
    static struct observer observer;
    char error[OPTION_ERROR_SIZE];
    options_init(&observer.options);
    if (argc != 5 || !options_parse(&observer.options, argv[4], error) ||
        !arena_connect(&observer.remote.client, observer.options.collector)) {
        fputs("sigwalk-observer: only `sigwalk record` and `sigwalk stack` run this\n", stderr);
        return EXIT_FAILURE;
    }
    enum observer_reason reason = (enum observer_reason)strtol(argv[2], NULL, 10);
    observer.has_agents = argv[3][0] == '1';
    observer.events = take_signals();
    if (!begin(&observer, (int32_t)strtol(argv[1], NULL, 10), reason))
        return EXIT_SUCCESS;
    process_inspect(observer.process);
    if (reason == OBSERVE_STACKS) {
        submit_all_stacks(&observer);
        finish_stops(&observer);
    } else {
        sample(&observer);
    }
    remote_end(&observer.remote, observer.counted_cpu_ns);
    return EXIT_SUCCESS;
}
