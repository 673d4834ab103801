/* Samples that are taken by stopping a thread. */
#ifndef OUTSIDE_OBSERVER_STOPPED_SAMPLES_H
#define OUTSIDE_OBSERVER_STOPPED_SAMPLES_H

#include "outside/observer/observer.h"

/* Stops the thread for a sample, if one is due and it is running. */
void sample_by_stop(struct observer *observer, struct observed_thread *thread, uint64_t now_ns);

/* Stops the thread, and walks it into its kept stack. False if it did not stop in time. */
bool keep_by_stop(struct observer *observer, struct observed_thread *thread, uint64_t patience_ns);

/* Walks and lets go each thread that has stopped. One that was waiting for a CPU stops late. */
void take_stops(struct observer *observer);

/* Waits a little for the threads that have yet to stop. Our exit lets go of any that are left. */
void finish_stops(struct observer *observer);

#endif
