#include "os/handler/clock.h"

#include "os/handler/kernel.h"

#include <stdatomic.h>

HOT_DATA static _Atomic(clock_reader) vdso_clock;

HOT_IN_WALK uint64_t read_time(void)
{
    struct timespec now;
    clock_reader read = atomic_load(&vdso_clock);
    return read && read(CLOCK_MONOTONIC, &now) == 0 ? nanoseconds_of(now)
                                                    : read_clock(CLOCK_MONOTONIC);
}

void read_time_with(clock_reader vdso_clock_gettime)
{
    atomic_store(&vdso_clock, vdso_clock_gettime);
}
