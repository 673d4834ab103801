#ifndef WORK_H
#define WORK_H

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define APART __attribute__((noinline))
#define CHECK(condition) ((condition) ? (void)0 : (perror(#condition), exit(1)))

enum { PAGE = 4096 };

/* Whether the calling thread has yet to use half a second. */
static inline int has_time_left(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec == 0 && now.tv_nsec < 500000000;
}

static inline __attribute__((always_inline)) void spin(void)
{
    for (volatile int i = 0; i < 1000000; i++)
        continue;
}

#endif
