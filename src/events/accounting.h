/* Makes time add up: what no sample stands for is queued as unsampled. */
#ifndef EVENTS_ACCOUNTING_H
#define EVENTS_ACCOUNTING_H

#include "events/handler/events.h"

/* Leaves all CPU time up to now out of the profile. Returns the process's clock. */
uint64_t accounting_begin(void);

/* Accounts for everything up to now. Returns how much of the process's clock that covers. */
uint64_t accounting_settle(void);

/* Accounts for what no later sample can: the time of unknown threads, and of known ones whose
 * signal is not getting through. */
void accounting_catch_up(void);

/* For a thread that is ending, with the registry's lock held. */
void accounting_settle_own_thread(struct thread_slot *slot);

#endif
