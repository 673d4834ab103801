/* The sampling side of a recording: its sources, and what their handlers use. */
#ifndef EVENTS_HANDLER_EVENTS_H
#define EVENTS_HANDLER_EVENTS_H

#include "events/handler/channel.h"
#include "events/handler/source.h"
#include "events/handler/workspace.h"
#include "threads/churn.h"
#include "threads/registry.h"

struct events {
    struct registry *threads;
    _Atomic(void (*)(const void *ucontext, int32_t tid)) hook; /* called after each sample */
    _Atomic uint64_t counted_cpu_ns; /* how much of the process's CPU clock the profile holds */

    /* Blocks are released during a pause too. Whoever clears the first waits for the second. */
    atomic_bool takes_changes;
    atomic_uint changers;
    atomic_bool is_stalled; /* a change has waited for room in vain */

    /* What follows changes only while this is false and no workspace is taken. */
    atomic_bool is_active;
    struct channel *channel;
    struct workspace_pool workspaces;
    size_t depth, kernel_depth;
    /* Our own frames are left out of stacks. Recording calls takes real time, though, which must
     * not pass for the caller's. So then a sample that stops in this range gets this leaf. */
    uint64_t own_code_start, own_code_size;
    struct sigwalk_frame own_code_leaf;
    size_t source_count;
    struct source sources[MAX_SOURCES];
    const struct source *cpu_source;     /* the one that weighs by CPU time, or NULL */
    struct sigwalk_frame *writer_frames; /* for walks that the writer thread makes */

    /* The registry's lock guards these. */
    bool arms_new_threads;
    struct churn churn;
};

struct walked_sample {
    struct event event;
    struct sigwalk_frame *frames; /* with room before them for the kernel's, if those are wanted */
    const struct label *labels;
    const void *ucontext;
    uint64_t cpu_ns;
};

/* These apply each source's function to one thread. Arming returns 0 or a negative errno, and then
 * sets `refused` unless that is NULL. */
void start_counting(const struct events *events, struct thread_slot *slot, uint64_t cpu_ns);
int arm_sources(const struct events *events, struct thread_slot *slot,
                const struct source **refused);
void disarm_sources(const struct events *events, struct thread_slot *slot);

/* Takes a sample if the signal is one of ours, and else passes it to the host. */
void events_handle_signal(struct events *events, int signo, siginfo_t *info, void *ucontext);

/* For a signal that was dequeued with no handler run. False if it is the host's. */
bool events_discard_signal(struct events *events, const siginfo_t *info);

#endif
