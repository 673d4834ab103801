/* Time off the CPU. Sleeping threads are walked from outside, so that none is ever woken. */
#ifndef EVENTS_WALL_H
#define EVENTS_WALL_H

#include "events/handler/events.h"

/* Looks at each thread once. `gap_ns` is the time since the last look, and `frames` has room for
 * the deepest stack. */
void sample_sleeping_threads(uint64_t gap_ns, struct sigwalk_frame *frames);

#endif
