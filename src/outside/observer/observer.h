/* An observer samples one program in another process. To the collector it looks like an agent. */
#ifndef OUTSIDE_OBSERVER_OBSERVER_H
#define OUTSIDE_OBSERVER_OBSERVER_H

#include "options/options.h"
#include "outside/observer/threads.h"
#include "writer/remote_output.h"

/* The most by which a running thread's clock lags, at 100 of the kernel's ticks a second. */
#define CLOCK_LAG_NS UINT64_C(10000000)

enum { METRIC_CPU, METRIC_OFF_CPU, METRIC_THREADS };

struct observer {
    struct options options;
    struct sigwalk_process *process;
    struct remote_output remote;
    struct channel channel;
    struct threads threads;
    int events;      /* a signalfd, for stops and for the timer that ends an idle spell */
    int process_end; /* a pidfd, or -1 */

    /* On the process's CPU clock: the last reading, and how much of it the profile accounts for. */
    uint64_t cpu_ns, counted_cpu_ns;
    uint64_t ended_cpu_ns; /* of the rest, what threads that have ended used */

    bool has_agents;      /* other processes of the recording may sample themselves */
    bool is_new;          /* the process began after the recording did */
    bool is_alone;        /* its children are left out */
    bool takes_snapshots; /* the kernel allows them */
    bool has_seccomp;
    unsigned ring_count;
    uint32_t kernel_module;       /* 0 unless kernel frames are wanted */
    struct sigwalk_frame *frames; /* for walks, with room before it for kernel frames */

    int32_t *children; /* that the collector has been told of, in order */
    size_t child_count;
};

/* Walks a thread into `observer->frames`, and counts the time that it takes. */
struct sigwalk_stack observer_walk(struct observer *observer, struct observed_thread *thread,
                                   struct sigwalk_registers registers,
                                   const struct sigwalk_reader *stand_in);

/* Whether it reached the root with no guess. */
bool stack_is_whole(const struct sigwalk_stack *stack);

/* Queues a sample. `time_ns` is 0 for now, and `label` may be NULL. */
void observer_submit(struct observer *observer, struct observed_thread *thread, uint8_t metric,
                     uint64_t time_ns, uint64_t weight, const struct sigwalk_stack *stack,
                     const struct label *label);

/* `thread` may be NULL. */
void observer_submit_unsampled(struct observer *observer, struct observed_thread *thread,
                               uint8_t metric, uint64_t weight);

/* Adds a warning to the capture, once. */
__attribute__((format(printf, 2, 3))) void observer_warn(struct observer *observer,
                                                         const char *format, ...);

/* Sets `has_seccomp`. */
void observer_check_seccomp(struct observer *observer);

/* Returns at `deadline_ns`, or sooner if a thread stops, the timer fires or the process ends. */
void observer_wait(struct observer *observer, uint64_t deadline_ns);

#endif
