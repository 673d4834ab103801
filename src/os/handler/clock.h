/* The monotonic clock for signal handlers. They may not call libc's clock_gettime, which
 * sanitizers and libfaketime replace. */
#ifndef OS_HANDLER_CLOCK_H
#define OS_HANDLER_CLOCK_H

#include <stdint.h>
#include <time.h>

typedef int (*clock_reader)(clockid_t clock, struct timespec *now);

/* In nanoseconds. It makes a system call until it has been given the vDSO's function. */
uint64_t read_time(void);
void read_time_with(clock_reader vdso_clock_gettime);

/* For good, in a host that forbids itself the CPU's time stamp counter. */
void read_time_from_kernel(void);

#endif
