/* What the sampler keeps for each thread. */
#ifndef THREADS_HANDLER_SLOT_H
#define THREADS_HANDLER_SLOT_H

#include "walk/walker.h"

#include <signal.h>
#include <sigwalk/runtime.h>
#include <stdatomic.h>

enum {
    MAX_THREADS = 1 << 16,
    MAX_SOURCES = 8,
    THREAD_NAME_SIZE = SIGWALK_THREAD_NAME_SIZE,
    KERNEL_NAME_SIZE = 16
};

enum slot_state {
    SLOT_FREE,
    SLOT_RESERVED,  /* for a thread that is being created */
    SLOT_FOUND,     /* by a scan: nothing tells us when it ends */
    SLOT_ADOPTED,   /* the same, but by a signal handler: see events/handler/adopt.h */
    SLOT_REGISTERED /* by the thread itself */
};

/* One event source's state for one thread. */
struct thread_source {
    _Atomic uint64_t counted; /* how much of the source's metric the profile already holds */
    _Atomic uintptr_t handle; /* the source's own: a timer's id, or a perf event's ring */
};

/* A system call costs a sample more than all its frames do, as its code has left the caches. So
 * most samples reuse the thread's name from an earlier one. */
struct recent_name {
    uint8_t uses_left;
    uint32_t rename_count;
    char name[KERNEL_NAME_SIZE];
};

/* The registry's lock guards a slot, except for what its own thread's handler does. */
struct thread_slot {
    _Atomic uint16_t generation; /* changes at each release, which voids signals on their way */
    _Atomic uint8_t state;
    uint8_t armed_sources; /* a bit for each */
    bool is_waiting_to_arm;
    bool is_in_fork_wrapper;
    atomic_bool in_handler, has_signal_pending, has_long_name;
    atomic_bool is_named_by_plugin; /* so that its long name holds whatever the kernel's is */
    atomic_bool has_signal_blocked; /* it has used much CPU time and taken no sample */
    _Atomic uint32_t next;          /* in its bucket or the free list, counted from 1 */
    uint32_t last_scan;
    struct walk_hints thread;
    _Atomic uint64_t backoff_until_ns; /* on the thread's CPU clock, after a slow walk */
    struct recent_name recent;
    struct thread_source sources[MAX_SOURCES];

    _Atomic uintptr_t pthread; /* 0 until known */
    void *(*routine)(void *);
    void *argument;
    stack_t hidden_stack;  /* an alternate stack of the host's that ours stands in for */
    size_t stack_size;     /* that its creator asked for */
    uint64_t open_signals; /* those of ours that the host left out of its blanket mask */
    uint8_t pauses;        /* the reasons why it must get no signal: see sampler/thread_pause.h */

    /* These two stay with the slot, for its next thread. */
    void *signal_stack;
    struct sleeping_stack *sleeping_stack;

    char long_name[THREAD_NAME_SIZE];
    char name_when_named[KERNEL_NAME_SIZE]; /* what the kernel called it then */
    struct walk_trail trail;
};

static inline bool slot_has_thread(const struct thread_slot *slot)
{
    return slot->state >= SLOT_FOUND;
}

/* Replaces the kernel's name with the long one, unless the thread has been renamed since. */
void prefer_long_name(const struct thread_slot *slot, char name[THREAD_NAME_SIZE]);

/* After a walk that asked for the thread's name: keeps any that was `given`, and puts it in `name`.
 */
void take_name_from_plugin(struct thread_slot *slot, const char given[THREAD_NAME_SIZE],
                           char name[THREAD_NAME_SIZE]);

/* For the thread itself. */
void copy_own_thread_name(const struct thread_slot *slot, char name[THREAD_NAME_SIZE]);

/* The same, but from `slot->recent` unless that is stale or a thread has been renamed. */
void recall_own_thread_name(struct thread_slot *slot, bool is_stale, char name[THREAD_NAME_SIZE]);

/* Only whoever wraps the calls that rename threads calls this: at the start, and after each. */
void count_rename(void);

#endif
