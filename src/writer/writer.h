/* The writer thread, and how other threads get it to do things. */
#ifndef WRITER_WRITER_H
#define WRITER_WRITER_H

#include <stdbool.h>
#include <stdint.h>

struct writer_duties {
    /* Does what is due. Returns when to be called again, on CLOCK_MONOTONIC, or 0 to have the
     * thread end by itself, with nobody to join it. */
    uint64_t (*tick)(void);
    bool wants_private_descriptors;
};

/* The caller serialises these two. Starting returns 0 or a negative errno. Stopping returns once
 * the kernel no longer counts the thread. */
int writer_start(struct writer_duties duties);
void writer_stop(void);

/* 0 when there is none. */
int32_t writer_thread_id(void);

bool writer_is_running(void);
bool writer_is_caller(void);

/* Runs `job` on the writer thread, or on the caller's if there is none, and returns its result;
 * or -ETIMEDOUT once `timeout_ns` has passed. Jobs run one at a time. Signal-safe. */
int writer_run(int (*job)(void), uint64_t timeout_ns);

#define FOREVER (UINT64_C(1) << 62)

void writer_after_fork(void);

/* For the pthread_create wrapper to know it by. */
void *writer_main(void *unused);

#endif
