/* Preloaded beside gperftools, to drive its handler far faster than its own timer can. */
#include <signal.h>
#include <stdlib.h>
#include <time.h>

__attribute__((constructor)) static void start_timer(void)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGPROF};
    struct timespec period = {.tv_nsec = 1000 * atol(getenv("FORCED_INTERVAL_US"))};
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) != 0 ||
        timer_settime(timer, 0, &(struct itimerspec){period, period}, NULL) != 0)
        abort();
}
