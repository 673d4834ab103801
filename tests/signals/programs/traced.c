/* Calls `root` with SIGTRAP blocked or reset, in each way that libc offers. */
#include "scenario.h"

#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <ucontext.h>

FRAME void root(int unused);
void root(int unused)
{
    KEEP(unused);
}

static sigset_t *with_signal_pending(void)
{
    static sigset_t others;
    others = all_but(SIGUSR1);
    signal(SIGUSR1, root);
    block(set_of(SIGUSR1));
    raise(SIGUSR1);
    return &others;
}

SCENARIO(in_waits)
{
    struct epoll_event event;
    sigsuspend(with_signal_pending());
    ppoll(NULL, 0, NULL, with_signal_pending());
    pselect(0, NULL, NULL, NULL, NULL, with_signal_pending());
    epoll_pwait(epoll_create1(0), &event, 1, -1, with_signal_pending());
    syscall(SYS_rt_sigsuspend, with_signal_pending(), 8);
}

SCENARIO(under_old_and_raw_calls)
{
    sighold(SIGTRAP);
    root(0);
    sigsetmask(-1);
    root(0);
    sigignore(SIGTRAP);
    root(0);
    block_all_raw();
    root(0);
    syscall(SYS_rt_sigaction, SIGTRAP, (uint64_t[4]){0}, NULL, 8);
    root(0);
}

SCENARIO(under_handlers_and_contexts)
{
    struct sigaction old;
    handle(SIGUSR1, root, 0, all_but(0));
    raise(SIGUSR1);
    CHECK(sigaction(SIGUSR1, NULL, &old) == 0 && sigismember(&old.sa_mask, SIGTRAP), "unmasked");

    static char stack[64 << 10];
    ucontext_t back, context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    context.uc_link = &back;
    context.uc_sigmask = all_but(0);
    makecontext(&context, (void (*)(void))root, 1, 0);
    CHECK_OK(swapcontext(&back, &context));
}

static sem_t done;

static void *call_root(void *unused)
{
    root(0);
    sem_post(&done);
    return unused;
}

static void notified(union sigval value)
{
    call_root(value.sival_ptr);
}

SCENARIO(in_threads_born_blocked)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = notified};
    CHECK_OK(sem_init(&done, 0, 0));
    CHECK_OK(timer_create(CLOCK_MONOTONIC, &event, &timer));
    CHECK_OK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL));
    CHECK_OK(sem_wait(&done));

    pthread_t thread;
    pthread_attr_t attributes;
    sigset_t all = all_but(0);
    CHECK_OK(pthread_attr_init(&attributes));
    CHECK_OK(pthread_attr_setsigmask_np(&attributes, &all));
    CHECK_OK(pthread_create(&thread, &attributes, call_root, NULL));
    CHECK_OK(pthread_join(thread, NULL));
}
