/* Finds the threads that did not register, in /proc/self/task. For the writer thread. */
#ifndef THREADS_THREAD_SCAN_H
#define THREADS_THREAD_SCAN_H

#include "threads/registry.h"

struct thread_scan {
    struct registry *registry;
    /* Called with the registry's lock held: for a new thread's reserved slot, and for the slot of
     * one that has ended. */
    slot_visitor found, ended;
    void *data;

    uint32_t number;
    uint64_t next_recount_ns;
    atomic_uint *libc_thread_count; /* may be NULL */
};

/* NULL if this libc does not show one. */
atomic_uint *find_libc_thread_count(void);

/* Whether the process has more or fewer threads than are known. */
bool threads_have_changed(const struct thread_scan *scan);

/* Whether libc has as many threads as are known, which takes no system call to learn. Threads made
 * without libc escape it, so once a second it says no. */
bool threads_seem_the_same(struct thread_scan *scan, uint64_t now_ns);

void scan_threads(struct thread_scan *scan);

/* Whether the host has no thread left. */
bool writer_is_alone(void);

/* The name of any thread. */
void read_thread_name(const struct thread_slot *slot, char name[THREAD_NAME_SIZE]);

#endif
