/* usage: raw_fork SHORT_THREADS
 * After so many short threads, one more forks by a raw system call, and ends in the child. Timer
 * ids start anew there, so the child's own timers have the ids that the parent's sampler had. */
#include "host.h"

#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum { TIMERS = 8, CHECKED = 42 };

/* The key is newer than the sampler's, so this runs after the sampler has seen the thread end. */
static void check_timers(void *timers)
{
    struct itimerspec left;
    for (size_t i = 0; i < TIMERS; i++)
        CHECK_OK(timer_gettime(((timer_t *)timers)[i], &left));
    _exit(CHECKED);
}

static void *fork_and_end(void *unused)
{
    static timer_t timers[TIMERS];
    pthread_key_t key;
    int status;
    pid_t child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (child != 0) {
        CHECK(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == CHECKED,
              "the child failed");
        return unused;
    }
    for (size_t i = 0; i < TIMERS; i++)
        CHECK_OK(timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_NONE},
                              &timers[i]));
    CHECK_OK(pthread_key_create(&key, check_timers));
    CHECK_OK(pthread_setspecific(key, timers));
    return unused;
}

static void *do_nothing(void *unused)
{
    return unused;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2, "no count");
    for (long left = strtol(argv[1], NULL, 10); left >= 0; left--) {
        pthread_t thread;
        CHECK_OK(pthread_create(&thread, NULL, left ? do_nothing : fork_and_end, NULL));
        CHECK_OK(pthread_join(thread, NULL));
    }
    return 0;
}
