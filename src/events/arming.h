/* Gives threads their sources as they enter the registry, and takes them away as they leave. */
#ifndef EVENTS_ARMING_H
#define EVENTS_ARMING_H

#include "events/handler/events.h"

/* Arms every thread, and later ones too; or disarms them. Before disarming, the handlers must have
 * been stopped. */
void arming_start(struct events *events);
void arming_stop(struct events *events);

/* Arms the threads that have waited, and says whether new ones are to wait: see threads/churn.h. */
void arming_defer(struct events *events, bool defers);

/* The rest need the registry's lock. */

/* Puts a reserved slot to use. The profile owes the thread all CPU time after `cpu_ns`. Returns 0,
 * or why a source could not be armed. */
int arming_enter(struct events *events, struct thread_slot *slot, enum slot_state state,
                 uint64_t cpu_ns);

void arming_release(struct events *events, struct thread_slot *slot);

#endif
