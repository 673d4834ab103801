/* Work that makes later samples cheaper. A short process would never earn it back, so it waits for
 * the first few. */
#ifndef EVENTS_HANDLER_WARM_UP_H
#define EVENTS_HANDLER_WARM_UP_H

#include "events/handler/queue.h"

enum { WARM_UP_SAMPLES = 3 };

/* Gives the queue its usual pages, so that later samples take no page faults there. */
void warm_up_queue(const struct queue *queue);

/* Only the first call does anything, so a forked child shares its parent's pages. */
void warm_up_process(void);

#endif
