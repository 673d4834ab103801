/* Work that makes later samples cheaper. A short process would never earn it back, so it waits for
 * the first few. */
#ifndef EVENTS_WARM_UP_H
#define EVENTS_WARM_UP_H

/* Call the first for each recording, and the second whenever the writer wakes. */
void warm_up_reset(void);
void warm_up_if_due(void);

#endif
