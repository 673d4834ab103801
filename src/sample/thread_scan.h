/* Finds the threads that did not register, in /proc/self/task. For the writer thread. */
#ifndef SAMPLE_THREAD_SCAN_H
#define SAMPLE_THREAD_SCAN_H

#include "sample/handler/sampling.h"

/* Whether the process has more or fewer threads than are known. */
bool threads_have_changed(void);

/* Enters new threads and releases those that have ended. */
void scan_threads(void);

/* Whether the host has no thread left. */
bool writer_is_alone(void);

/* The name of any thread. */
void read_thread_name(const struct thread_slot *slot, char name[THREAD_NAME_SIZE]);

#endif
