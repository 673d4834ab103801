/* Stacks of threads that are not running. As a rule they are read without waking the thread. */
#ifndef OUTSIDE_OBSERVER_SLEEPERS_H
#define OUTSIDE_OBSERVER_SLEEPERS_H

#include "outside/observer/observer.h"

/* Samples each thread that is asleep. Their clocks must just have been read. `gap_ns` is the time
 * since the last look. */
void sample_sleepers(struct observer *observer, uint64_t gap_ns);

/* Queues the stack of every thread, running or not, with its state as a label. */
void submit_all_stacks(struct observer *observer);

#endif
