/* What the signal handler shares with the rest of the sampler. */
#ifndef EVENTS_HANDLER_EVENTS_H
#define EVENTS_HANDLER_EVENTS_H

#include "events/handler/queue.h"
#include "threads/handler/label_table.h"
#include "walk/walker.h"

#include <signal.h>
#include <time.h>

enum {
    MAX_THREADS = 1 << 16,
    THREAD_NAME_SIZE = 64,
    KERNEL_NAME_SIZE = 16,
    QUEUE_SIZE = 8 << 20,
    WARM_UP_SAMPLES = 3, /* see warm_up.h */
    WORKSPACE_STACK_SIZE = 256 << 10,
    MAX_WORKSPACES = 64
};

enum slot_state {
    SLOT_FREE,
    SLOT_RESERVED,  /* for a thread that is being created */
    SLOT_FOUND,     /* by a scan: nothing tells us when it ends */
    SLOT_REGISTERED /* by the thread itself */
};

/* The registry's lock guards a slot, except for what its own thread's handler does. */
struct thread_slot {
    _Atomic uint16_t generation; /* changes at each release, which voids signals on their way */
    _Atomic uint8_t state;
    bool is_armed;
    bool is_listed_to_arm;
    atomic_bool in_handler, is_signalled, has_long_name;
    atomic_bool is_deaf;   /* its signal has not been getting through */
    _Atomic uint32_t next; /* in its bucket or the free list, counted from 1 */
    uint32_t last_scan;
    struct walk_hints thread;
    _Atomic uintptr_t pthread; /* 0 until known */
    void *(*routine)(void *);
    void *argument;
    stack_t hidden_stack; /* an alternate stack of the host's that ours stands in for */
    size_t stack_size;    /* that its creator asked for */

    int timer;
    _Atomic(const uint8_t *) perf_ring;
    uint64_t last_signalled_ns;
    /* How much of each measure the profile already holds. */
    _Atomic uint64_t counted_cpu_ns, counted_off_cpu_ns, counted_overflows;
    _Atomic uint64_t rest_until_ns; /* on the thread's CPU clock, after a slow walk */

    /* These two stay with the slot, for its next thread. */
    void *signal_stack;
    struct sleeping_stack *sleeping_stack;

    char long_name[THREAD_NAME_SIZE];
    char name_when_named[KERNEL_NAME_SIZE]; /* what the kernel called it then */
    struct walk_trail trail;
};

/* In the queue, its frames follow it, and then its labels. */
struct sample_head {
    uint64_t time_ns, weight;
    int32_t tid;
    uint32_t frame_count;
    uint8_t kind, stop, label_count;
    bool is_off_cpu;
    char thread_name[THREAD_NAME_SIZE];
};

typedef int (*clock_reader)(clockid_t clock, struct timespec *now);

struct sampling {
    _Atomic(struct thread_slot *) slots; /* MAX_THREADS of them, never unmapped */

    /* The rest changes only while this is false and no workspace is taken. */
    atomic_bool is_active;
    uint64_t interval_ns; /* 0 when events are counted, not time */
    uint64_t period;
    bool counts_off_cpu;
    size_t depth;
    struct queue queue;

    /* A workspace is a stack and room for frames, which one handler uses at a time. */
    _Atomic uint64_t workspaces_taken; /* a bit for each */
    _Atomic uint64_t workspaces_present;
    uint8_t *workspaces;
    size_t workspace_size;

    atomic_uint writer_alarm; /* a futex: 1 asks the writer to wake */
    _Atomic(void (*)(const void *ucontext, int32_t tid)) hook;
    _Atomic(clock_reader) vdso_clock; /* NULL until it has been found */

    _Atomic uint64_t counted_cpu_ns; /* of the process's clock */
    _Atomic uint64_t taken, dropped, truncated, walk_ns, reentries, backoffs, unarmed_threads;
    _Atomic uint64_t dropped_weight[2]; /* on and off the CPU */
};

extern struct sampling sampling __attribute__((visibility("hidden")));

/* The value that a slot's signals carry. */
uint64_t slot_cookie(const struct thread_slot *slot);

void sampling_signal_handler(int signo, siginfo_t *info, void *ucontext);

/* Raises a counter to `now`, and returns by how much. Whoever gets an amount must report it. */
uint64_t claim_up_to(_Atomic uint64_t *counted, uint64_t now);
uint64_t claim_cpu_time(struct thread_slot *slot, uint64_t cpu_ns);
uint64_t claim_events(struct thread_slot *slot);

/* The monotonic clock, with no system call where the vDSO can give it. */
uint64_t read_time(void);

/* A clock that runs while a thread with this much CPU time does not. */
uint64_t time_off_cpu(uint64_t cpu_ns);

/* The longest stretch of CPU time that one sample may stand for. */
uint64_t longest_sample_ns(void);

/* Replaces the kernel's name with the long one, unless the thread has been renamed since. */
void prefer_long_name(const struct thread_slot *slot, char name[THREAD_NAME_SIZE]);

/* For the thread itself. */
void copy_own_thread_name(const struct thread_slot *slot, char name[THREAD_NAME_SIZE]);

/* Queues a sample, or counts it as dropped. */
void submit_sample(const struct sample_head *head, const struct sigwalk_frame *frames,
                   const struct label *labels);

/* Queues weight that no sample stands for, under the thread's start routine if that is known. */
void submit_unsampled(const struct thread_slot *slot, const char name[THREAD_NAME_SIZE],
                      uint64_t weight, bool is_off_cpu);

void wake_writer(void);

#endif
