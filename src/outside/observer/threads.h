/* The threads of an observed process, and their clocks. */
#ifndef OUTSIDE_OBSERVER_THREADS_H
#define OUTSIDE_OBSERVER_THREADS_H

#include "events/handler/perf_ring.h"
#include "outside/process.h"
#include "threads/handler/slot.h"

enum stop_purpose { NOT_STOPPING, STOP_FOR_CPU, STOP_TO_KEEP };

/* A stack that holds for as long as its thread stays asleep. */
struct kept_stack {
    struct sigwalk_stack stack; /* which owns its frames */
    uint64_t pc, sp;
    uint64_t last_run; /* the latest value of `runs` for which it holds */
    bool is_checked;   /* the thread has been seen asleep there since it was walked */
};

struct observed_thread {
    int32_t tid, own_tid;
    int clock_file, children_file; /* open only while it is busy */
    bool is_listed;
    bool is_young; /* it began during the recording, and has had no sample */

    uint64_t cpu_ns, runs; /* as last read. The second counts the times that it got a CPU */
    uint64_t ran_ns;       /* when they last changed */
    uint64_t counted_cpu_ns, counted_off_cpu_ns;

    int ring_file; /* its perf event, or -1 */
    struct perf_ring ring;
    unsigned stops_left; /* before snapshots are tried again */

    enum stop_purpose purpose;
    bool was_busy; /* at its last stop */
    uint64_t next_stop_ns, runs_at_request;
    uint64_t thread_pointer; /* or 0 */

    struct kept_stack kept;
    char name[THREAD_NAME_SIZE];
    uint64_t name_ns, plugin_name_ns; /* when the kernel was last asked, and when a plug-in told */
};

/* Starts as zero. */
struct threads {
    struct observed_thread **all; /* by tid */
    size_t count;
};

struct observed_thread *threads_find(const struct threads *threads, int32_t tid);

/* Adds the threads that are new, with no clock read yet, and sets each one's `is_listed`. */
void threads_list(struct threads *threads, const struct sigwalk_process *process);

/* Frees those that are not listed. Their perf events must be closed. */
void threads_drop_unlisted(struct threads *threads);

/* Updates `cpu_ns` and `runs`. For a running thread they lag by up to a tick of the kernel's. False
 * once it has ended. */
bool thread_read_clock(const struct sigwalk_process *process, struct observed_thread *thread,
                       uint64_t now_ns);

/* Whether it has run lately. */
bool thread_is_busy(const struct observed_thread *thread, uint64_t now_ns);

static inline int64_t uncounted_cpu_ns(const struct observed_thread *thread)
{
    return (int64_t)(thread->cpu_ns - thread->counted_cpu_ns);
}

/* Copies the stack into `kept`. */
void thread_keep_stack(struct observed_thread *thread, const struct sigwalk_stack *stack,
                       uint64_t last_run);

const char *thread_name(const struct sigwalk_process *process, struct observed_thread *thread,
                        uint64_t now_ns);

/* The thread pointer, or an address near it, found with no stop; else 0. */
uint64_t thread_guess_pointer(struct sigwalk_process *process, int32_t tid);

/* What the kernel tells of a thread without disturbing it. */
struct thread_position {
    bool is_running; /* or waiting for a CPU. Then the rest is unknown */
    long call;       /* the system call that it is in, or -1 */
    uint64_t sp, pc;
};

/* False, with errno set, if it has ended or may not be looked at. */
bool thread_read_position(const struct sigwalk_process *process, int32_t tid,
                          struct thread_position *position);

#endif
