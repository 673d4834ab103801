/* Works in a thread that libc makes for a timer, which no wrapper of pthread_create sees.
 * A profiler must find it anyway. */
#include "host.h"

#include <semaphore.h>
#include <signal.h>

static sem_t done;

static FRAME void on_timer(union sigval unused)
{
    (void)unused;
    /* Some C libraries start such threads with every signal blocked. */
    sigset_t none;
    sigemptyset(&none);
    CHECK_OK(sigprocmask(SIG_SETMASK, &none, NULL));
    /* Long enough for a scan to have come by. */
    CHECK_OK(usleep(400000));
    burn(500);
    sem_post(&done);
}

int main(void)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = on_timer};
    CHECK_OK(sem_init(&done, 0, 0));
    CHECK_OK(timer_create(CLOCK_MONOTONIC, &event, &timer));
    CHECK_OK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL));
    CHECK_OK(sem_wait(&done));
    return 0;
}
