/* Makes weights add up: what no sample stands for is queued as unsampled. */
#ifndef EVENTS_ACCOUNTING_H
#define EVENTS_ACCOUNTING_H

#include "events/handler/events.h"

/* Leaves all CPU time up to now out of the profile. Returns the process's clock. */
uint64_t accounting_begin(struct events *events);

/* Accounts for everything up to now. Returns how much of the process's clock that covers. */
uint64_t accounting_settle(struct events *events);

/* Accounts for what no later sample can: the time of unknown threads, and of known ones that have
 * the signal blocked. */
void accounting_catch_up(struct events *events);

/* For a thread that is ending, with the registry's lock held. */
void accounting_settle_own_thread(struct events *events, struct thread_slot *slot);

#endif
