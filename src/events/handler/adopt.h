/* Under `sigwalk record` no thread of ours scans for threads that did not register. The collector
 * finds them from outside, and the next handler to run gives them their sources. */
#ifndef EVENTS_HANDLER_ADOPT_H
#define EVENTS_HANDLER_ADOPT_H

#include "events/handler/events.h"

/* With a workspace held, which keeps the sources from being disarmed meanwhile. */
void adopt_threads(struct events *events, struct channel_header *header);

/* Makes the handler adopt threads, and take no sample. */
uint64_t adoption_cookie(struct events *events);

#endif
