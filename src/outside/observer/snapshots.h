/* Samples that a perf event takes, with a copy of the top of the stack. The thread never stops. */
#ifndef OUTSIDE_OBSERVER_SNAPSHOTS_H
#define OUTSIDE_OBSERVER_SNAPSHOTS_H

#include "outside/observer/observer.h"

/* 0 if the kernel gives snapshots of this process, in system calls too; else an errno. */
int snapshots_probe(struct observer *observer);

/* Starts a thread's event. False if it cannot have one. */
bool snapshots_begin(struct observer *observer, struct observed_thread *thread);

/* Walks the snapshots that have come. If one needs memory that may have changed since, as an
 * interpreter's frames do, it ends the event and sets the thread's `stops_left`. */
void snapshots_take(struct observer *observer, struct observed_thread *thread);

void snapshots_end(struct observer *observer, struct observed_thread *thread);

#endif
