/* Tells the collector of the process's children, so that each gets an observer of its own. */
#ifndef OUTSIDE_OBSERVER_CHILDREN_H
#define OUTSIDE_OBSERVER_CHILDREN_H

#include "outside/observer/observer.h"

/* For a thread that has run since the last call. */
void announce_children(struct observer *observer, struct observed_thread *thread);

/* The kernel's latest process id. */
int32_t newest_pid(void);

/* For a process that has ended: finds the forks that it has left behind since `older_pid` was the
 * newest, as a daemon does. */
void announce_orphans(struct observer *observer, int32_t older_pid);

#endif
