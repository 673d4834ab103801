/* The writer thread, and how other threads get it to do things. */
#ifndef WRITER_WRITER_H
#define WRITER_WRITER_H

#include "events/handler/channel.h"
#include "writer/descriptor.h"

#include <pthread.h>

struct writer_duties {
    /* Does what is due. Returns when to be called again, on CLOCK_MONOTONIC, or 0 to have the
     * thread end by itself, with nobody to join it. */
    uint64_t (*tick)(void);
    struct channel *channel; /* whose alarm wakes it */
    struct descriptor *descriptor;
    bool wants_private_descriptors;
};

/* Starts as zero. */
struct writer {
    struct writer_duties duties;
    pthread_t thread;
    atomic_uint tid; /* 0 when there is no thread */
    bool must_end;

    /* One job at a time is handed over here. */
    atomic_uint job_state; /* a futex */
    int (*job)(void);      /* NULL asks the thread to end */
    int job_result;
};

/* The caller serialises these two. Starting returns 0 or a negative errno. Stopping returns once
 * the kernel no longer counts the thread. */
int writer_start(struct writer *writer, struct writer_duties duties);
void writer_stop(struct writer *writer);

bool writer_is_running(struct writer *writer);
bool writer_is_caller(struct writer *writer);

/* Runs `job` on the writer thread, or on the caller's if there is none, and returns its result;
 * or -ETIMEDOUT once `timeout_ns` has passed. Jobs run one at a time. Signal-safe. */
int writer_run(struct writer *writer, int (*job)(void), uint64_t timeout_ns);

#define FOREVER (UINT64_C(1) << 62)

void writer_after_fork(struct writer *writer);

/* For the pthread_create wrapper to know it by. */
void *writer_main(void *argument);

#endif
