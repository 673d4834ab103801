/* Blocks, waits for and is sent the signal that sampling uses. */
#include "scenario.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/signalfd.h>
#include <ucontext.h>

static volatile sig_atomic_t handled;

static void count_signal(int signo)
{
    (void)signo;
    handled++;
}

static FRAME void afterwards(void)
{
    burn(100);
}

static void check_nothing_pending(void)
{
    sigset_t set;
    burn(15);
    CHECK_OK(sigpending(&set));
    CHECK(!sigismember(&set, SHARED), "a signal is pending");
    burn(15);
    set = all_but(0);
    CHECK(sigtimedwait(&set, NULL, &(struct timespec){0, 1000}) < 0, "a wait got a signal");
    burn(15);
    CHECK(syscall(SYS_rt_sigtimedwait, &set, NULL, &(struct timespec){0}, 8) < 0, "a raw one did");
}

#define CHECK_TIMES_OUT(wait)                                                                      \
    do {                                                                                           \
        struct timespec moment = {0, 1000000};                                                     \
        burn(15);                                                                                  \
        CHECK((wait) == 0, "%s: %s", #wait, strerror(errno));                                      \
        (void)moment;                                                                              \
    } while (0)

static void wait_every_way(int unused)
{
    (void)unused;
    sigset_t none = set_of(0);
    struct epoll_event event;
    int epoll = epoll_create1(0);
    check_nothing_pending();
    CHECK_TIMES_OUT(ppoll(NULL, 0, &moment, &none));
    CHECK_TIMES_OUT(pselect(0, NULL, NULL, NULL, &moment, &none));
    CHECK_TIMES_OUT(epoll_pwait(epoll, &event, 1, 1, &none));
    CHECK_TIMES_OUT(syscall(SYS_ppoll, NULL, 0, &moment, &none, 8));
    CHECK_TIMES_OUT(syscall(SYS_pselect6, 0, NULL, NULL, NULL, &moment, (long[]){(long)&none, 8}));
    CHECK_TIMES_OUT(syscall(SYS_epoll_pwait, epoll, &event, 1, 1, &none, 8));
    burn(15);
    handle(SIGALRM, count_signal, 0, none);
    ualarm(20000, 0);
    sigsuspend(&none);
    CHECK(handled == 1, "sigsuspend returned with no signal");
}

SCENARIO(waits_under_a_handlers_mask)
{
    handle(SIGUSR1, wait_every_way, 0, all_but(0));
    raise(SIGUSR1);
    afterwards();
}

SCENARIO(waits_under_a_raw_mask)
{
    block_all_raw();
    wait_every_way(0);
    unblock(all_but(0));
    afterwards();
}

SCENARIO(waits_with_it_blocked_by_name)
{
    block(set_of(SHARED));
    wait_every_way(0);
    unblock(set_of(SHARED));
    afterwards();
}

SCENARIO(waits_under_a_contexts_mask)
{
    static char stack[256 << 10];
    ucontext_t back, context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    context.uc_link = &back;
    context.uc_sigmask = all_but(0);
    makecontext(&context, (void (*)(void))wait_every_way, 1, 0);
    CHECK_OK(swapcontext(&back, &context));
    afterwards();
}

static void send_value(int value)
{
    CHECK_OK(sigqueue(getpid(), SHARED, (union sigval){.sival_int = value}));
}

SCENARIO(sigwait_gets_it_in_order)
{
    sigset_t all = all_but(0), pending;
    int count = SHARED >= SIGRTMIN ? 3 : 1;
    block(all);
    for (int i = 0; i < count; i++)
        send_value(i);
    burn(15);
    CHECK_OK(sigprocmask(SIG_SETMASK, &all, NULL));
    CHECK_OK(sigpending(&pending));
    CHECK(sigismember(&pending, SHARED), "it is not pending");
    for (int i = 0; i < count; i++) {
        siginfo_t info;
        burn(15);
        CHECK(sigwaitinfo(&all, &info) == SHARED && info.si_value.sival_int == i &&
                  info.si_pid == getpid() && info.si_code == SI_QUEUE,
              "got signal %d with value %d, not %d", info.si_signo, info.si_value.sival_int, i);
    }
    check_nothing_pending();
    afterwards();
}

static void *wait_for_it(void *unused)
{
    sigset_t all = all_but(0);
    int signo;
    CHECK_OK(sigwait(&all, &signo));
    CHECK(signo == SHARED, "got signal %d", signo);
    return unused;
}

SCENARIO(another_thread_waits_for_it)
{
    pthread_t thread;
    block(all_but(SIGALRM));
    CHECK_OK(pthread_create(&thread, NULL, wait_for_it, NULL));
    afterwards();
    kill(getpid(), SHARED);
    CHECK_OK(pthread_join(thread, NULL));
}

static void check_signalfd(sigset_t set)
{
    struct signalfd_siginfo info;
    int fd = signalfd(-1, &set, SFD_NONBLOCK);
    for (int round = 0; round < 2; round++) {
        burn(15);
        CHECK(read(fd, &info, sizeof info) < 0, "read a signal that nobody sent");
        kill(getpid(), SHARED);
        burn(15);
        CHECK(read(fd, &info, sizeof info) > 0 && info.ssi_code == SI_USER, "it was not read");
    }
    unblock(set);
    afterwards();
}

SCENARIO(a_signalfd_for_all_gets_it)
{
    block(all_but(0));
    check_signalfd(all_but(0));
}

SCENARIO(a_signalfd_for_it_alone_gets_it)
{
    block(set_of(SHARED));
    check_signalfd(set_of(SHARED));
}

SCENARIO(a_signalfd_under_a_raw_mask_gets_it)
{
    block_all_raw();
    check_signalfd(all_but(0));
}

static void *expect_it_at_once(void *unused)
{
    sigset_t now;
    int before = handled;
    CHECK_OK(sigprocmask(SIG_BLOCK, NULL, &now));
    CHECK(!sigismember(&now, SHARED), "it reads back as blocked");
    raise(SHARED);
    CHECK(handled == before + 1, "it was held back");
    return unused;
}

SCENARIO(a_handler_gets_it_once_unblocked)
{
    handle(SHARED, count_signal, 0, set_of(0));
    block(all_but(0));
    raise(SHARED);
    CHECK(handled == 0, "it came while blocked");
    unblock(set_of(SHARED));
    CHECK(handled == 1, "it came %d times", (int)handled);
    expect_it_at_once(NULL);
    in_thread(expect_it_at_once);
    afterwards();
}

SCENARIO(sigsuspend_gets_it)
{
    sigset_t others = all_but(SHARED);
    handle(SHARED, count_signal, 0, set_of(0));
    block(all_but(0));
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SHARED};
    CHECK_OK(timer_create(CLOCK_MONOTONIC, &event, &timer));
    afterwards();
    CHECK_OK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 20000000}, NULL));
    sigsuspend(&others);
    CHECK(handled == 1, "it came %d times", (int)handled);
}

SCENARIO(old_and_raw_calls_set_its_action)
{
    CHECK(sigset(SHARED, count_signal) == SIG_DFL, "it had a handler");
    burn(15);
    CHECK_OK(sighold(SHARED));
    raise(SHARED);
    CHECK_OK(sigrelse(SHARED));
    CHECK(sysv_signal(SHARED, SIG_DFL) == count_signal, "the handler reads back changed");
    burn(15);
    CHECK_OK(sigignore(SHARED));
    uint64_t default_action[4] = {0}, old[4];
    CHECK_OK((int)syscall(SYS_rt_sigaction, SHARED, default_action, old, 8));
    CHECK(old[0] == (uintptr_t)SIG_IGN, "it does not read back as ignored");
    afterwards();
    CHECK(handled == 1, "it came %d times", (int)handled);
}

SCENARIO(bad_pointers_are_refused)
{
    void *volatile bad = (void *)8;
    block(all_but(0));
    CHECK(ppoll(NULL, 0, &(struct timespec){0}, bad) < 0 && errno == EFAULT, "ppoll");
    CHECK(sigtimedwait(bad, NULL, NULL) < 0 && errno == EFAULT, "sigtimedwait");
    CHECK(signalfd(-1, bad, 0) < 0, "signalfd");
    CHECK(sigpending(bad) < 0 && errno == EFAULT, "sigpending");
    CHECK(sigaltstack(bad, NULL) < 0 && sigaltstack(NULL, bad) < 0, "sigaltstack");
    CHECK(syscall(SYS_rt_sigprocmask, SIG_BLOCK, bad, NULL, 8) < 0, "rt_sigprocmask");
    CHECK(syscall(SYS_rt_sigaction, SHARED, bad, NULL, 8) < 0, "rt_sigaction");
    afterwards();
}
