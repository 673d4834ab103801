/* The observer's main loop. About once an interval, it looks at the threads that have been running.
 */
#ifndef OUTSIDE_OBSERVER_ROUNDS_H
#define OUTSIDE_OBSERVER_ROUNDS_H

#include "outside/observer/observer.h"

/* Finds the threads. Their time so far counts only if `counts_past`. */
void rounds_begin(struct observer *observer, bool counts_past);

/* Returns when the recording ends, or the process ends or calls exec. */
void rounds_run(struct observer *observer);

/* False once the process has ended and been waited for. */
bool read_cpu_clock(struct observer *observer);

#endif
