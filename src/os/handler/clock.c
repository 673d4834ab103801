#include "os/handler/clock.h"

#include "os/handler/kernel.h"

#include <stdatomic.h>

HOT_DATA static _Atomic(clock_reader) vdso_clock;
static atomic_bool shuns_vdso;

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
    if (atomic_load(&shuns_vdso))
        atomic_store(&vdso_clock, NULL);
}

void read_time_from_kernel(void)
{
    atomic_store(&shuns_vdso, true);
    atomic_store(&vdso_clock, NULL);
}
