/* Work that makes all later samples of a process cheaper. */
#ifndef EVENTS_WARM_UP_H
#define EVENTS_WARM_UP_H

/* Only the first call does anything, so a forked child shares its parent's pages. */
void warm_up_process(void);

#endif
