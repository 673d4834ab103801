/* A program here is a list of scenarios, and its argument names the one to run. */
#ifndef SCENARIO_H
#define SCENARIO_H

#include "host.h"

#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* The signal that sampling uses: the event's, which a test names in the environment. */
#define SHARED (getenv("SHARED_SIGNAL") ? atoi(getenv("SHARED_SIGNAL")) : 59)

struct scenario {
    const char *name;
    void (*run)(void);
};

#define SCENARIO(name)                                                                             \
    static FRAME void name(void);                                                                  \
    __attribute__((used, section("scenarios"))) static const struct scenario entry_##name = {      \
        #name, name};                                                                              \
    static FRAME void name(void)

extern const struct scenario __start_scenarios[], __stop_scenarios[];

static inline sigset_t set_of(int signo)
{
    sigset_t set;
    sigemptyset(&set);
    if (signo)
        sigaddset(&set, signo);
    return set;
}

static inline sigset_t all_but(int signo)
{
    sigset_t set;
    sigfillset(&set);
    if (signo)
        sigdelset(&set, signo);
    return set;
}

static inline void block(sigset_t set)
{
    CHECK_OK(sigprocmask(SIG_BLOCK, &set, NULL));
}

static inline void unblock(sigset_t set)
{
    CHECK_OK(sigprocmask(SIG_UNBLOCK, &set, NULL));
}

static inline void block_all_raw(void)
{
    CHECK_OK((int)syscall(SYS_rt_sigprocmask, SIG_BLOCK, &(uint64_t){UINT64_MAX}, NULL, 8));
}

static inline void handle(int signo, void (*handler)(int), int flags, sigset_t mask)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags, .sa_mask = mask};
    CHECK_OK(sigaction(signo, &action, NULL));
}

static inline void in_thread(void *(*routine)(void *))
{
    pthread_t thread;
    CHECK_OK(pthread_create(&thread, NULL, routine, NULL));
    CHECK_OK(pthread_join(thread, NULL));
}

static inline int status_of(pid_t child)
{
    int status;
    CHECK(waitpid(child, &status, 0) == child, "no child: %s", strerror(errno));
    return status;
}

int main(int count, char **arguments)
{
    alarm(60);
    for (const struct scenario *at = __start_scenarios; count > 1 && at < __stop_scenarios; at++) {
        if (strcmp(at->name, arguments[1]) == 0) {
            at->run();
            return 0;
        }
    }
    CHECK(false, "no such scenario");
}

#endif
