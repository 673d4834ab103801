/* The writer thread's timetable: flushes, scans, rotations, and the delay and duration.
 * In a collected recording only the scans and the sources' ticks are left. */
#ifndef SAMPLER_SCHEDULE_H
#define SAMPLER_SCHEDULE_H

#include <stdint.h>

/* Does what is due, and returns when to be called again. Returns 0 once the recording's time is
 * up, or the host has no thread left. */
uint64_t schedule_tick(void);

#endif
