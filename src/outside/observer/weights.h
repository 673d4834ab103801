/* How much CPU time a sample stands for. */
#ifndef OUTSIDE_OBSERVER_WEIGHTS_H
#define OUTSIDE_OBSERVER_WEIGHTS_H

#include "outside/observer/observer.h"

/* Takes `ns` of the thread's time, and returns the sample's weight. Threads that end between two
 * looks are never seen, so a young thread's first sample stands for some of them too. */
uint64_t weigh_sample(struct observer *observer, struct observed_thread *thread, uint64_t ns);

/* The process's time that neither a sample nor a known thread accounts for. */
int64_t unexplained_cpu_ns(const struct observer *observer);

/* For when every thread's clock has just been read. */
void count_ended_threads(struct observer *observer);

#endif
