/* Opens the process to be observed, and tells the collector what it is. */
#ifndef OUTSIDE_OBSERVER_TARGET_H
#define OUTSIDE_OBSERVER_TARGET_H

#include "outside/observer/observer.h"

/* Sets `observer->process`. False if there is nothing to observe, as when the agent is in it; any
 * other reason has been reported. */
bool target_open(struct observer *observer, int32_t pid, enum observer_reason reason);

/* Whether it began after the recording did. */
bool target_is_new(const struct observer *observer);

void target_describe(const struct observer *observer, struct channel_owner *owner);

#endif
