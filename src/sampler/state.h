/* All that the sampler knows. There is one for each process, and fork.c resets it in a child. */
#ifndef SAMPLER_STATE_H
#define SAMPLER_STATE_H

#include "events/handler/events.h"
#include "threads/thread_scan.h"
#include "writer/delivery.h"
#include "writer/remote_output.h"
#include "writer/writer.h"

/* See control.h. */
struct control {
    pthread_mutex_t lock;
    uint64_t holders_mask;
    int holders_cancel_state;
    atomic_bool is_running;
    /* Whose recording it is. The kernel zeroes it in a forked child, whose pid may be the same if
     * it is in a new namespace. NULL before the first start. */
    atomic_int *_Atomic running_pid;
};

/* See recording.h. */
struct recording {
    unsigned holds;
    bool counts_start_up, is_forked, exec_interrupted_sampling;
    atomic_uint execs; /* threads that are in the middle of one */
};

/* See schedule.h. Times are on CLOCK_MONOTONIC. */
struct schedule {
    uint64_t next_flush_ns, next_scan_ns, next_idle_scan_ns;
    uint64_t taken_at_last_flush;
    bool has_no_capabilities;
};

/* See thread_life.c. */
struct thread_life {
    pid_t main_tid;
    atomic_bool main_has_ended, writer_is_parked;
};

/* What one forking thread has done for its child. It holds the control lock meanwhile. */
struct fork_in_progress {
    _Atomic uintptr_t thread;
    bool has_paused_writer;
    int capture;      /* a descriptor for the child */
    bool owes_writer; /* in the child: the fork wrapper is to start it */
};

/* What each sample touches comes first, and the large parts last. */
struct sampler {
    struct events events;
    struct channel channel;
    struct control control;
    struct recording recording;
    struct schedule schedule;
    struct thread_life thread_life;
    struct fork_in_progress fork;
    struct thread_scan scan;
    struct writer writer;
    struct delivery delivery;
    struct remote_output remote;
    atomic_int signal; /* of the last recording, or 0 */
    uint64_t mailbox;  /* where the writer is to send a copy of its descriptor */
    struct registry threads;
    struct recording_setup setup;
    struct output output;
};

extern struct sampler sampler __attribute__((visibility("hidden")));

/* Links the parts to each other. Only the first call does anything. */
void sampler_init(void);

#endif
