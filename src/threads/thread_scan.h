/* Finds the threads that did not register, in /proc/self/task. For the writer thread. */
#ifndef THREADS_THREAD_SCAN_H
#define THREADS_THREAD_SCAN_H

#include "events/handler/events.h"

/* Whether the process has more or fewer threads than are known. */
bool threads_have_changed(void);

/* Once, before the writer starts. */
void thread_scan_prepare(void);

/* Whether libc has as many threads as are known, which takes no system call to learn. Threads made
 * without libc escape it, so once a second it says no. */
bool threads_seem_the_same(uint64_t now_ns);

/* Enters new threads and releases those that have ended. */
void scan_threads(void);

/* Whether the host has no thread left. */
bool writer_is_alone(void);

/* The name of any thread. */
void read_thread_name(const struct thread_slot *slot, char name[THREAD_NAME_SIZE]);

#endif
