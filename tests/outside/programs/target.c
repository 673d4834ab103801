/* Processes to sample from outside. Each mode prints a line when it is ready, runs until its input
 * ends, and exits with 7 if all its own checks held. */
#include "host.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/wait.h>

enum { ALL_HELD = 7 };

static atomic_bool is_over;

static void start(void *(*body)(void *), const char *name)
{
    pthread_t thread;
    CHECK_OK(pthread_create(&thread, NULL, body, NULL));
    CHECK_OK(pthread_setname_np(thread, name));
}

static FRAME bool next_line(void)
{
    char byte;
    ssize_t size = read(STDIN_FILENO, &byte, 1);
    CHECK(size >= 0, "read: %s", strerror(errno));
    return size > 0;
}

static FRAME void serve(void)
{
    CHECK(write(STDOUT_FILENO, "ready\n", 6) == 6, "write: %s", strerror(errno));
    while (next_line())
        continue;
    is_over = true;
}

/* Turns as short as the interval could fall in step with it. */
static FRAME void heavy(void)
{
    burn(39);
}

static FRAME void light(void)
{
    burn(13);
}

static FRAME void *work(void *unused)
{
    for (; !is_over; light())
        heavy();
    return unused;
}

static FRAME void descend(int levels)
{
    char padding[200];
    KEEP(padding);
    if (levels)
        descend(levels - 1);
    else
        work(NULL);
}

static FRAME void *work_deep_down(void *unused)
{
    descend(1000);
    return unused;
}

static FRAME void *late_thread(void *unused)
{
    burn(300);
    return unused;
}

static FRAME void late_child(void)
{
    burn(300);
}

/* When it is told to, it starts a thread, loads a library, forks and runs another program. */
static FRAME void grow(const char *library)
{
    CHECK(puts("ready") >= 0 && fflush(stdout) == 0 && next_line(), "no line");
    pthread_t thread;
    CHECK_OK(pthread_create(&thread, NULL, late_thread, NULL));
    CHECK_OK(pthread_join(thread, NULL));
#ifndef IS_STATIC
    void (*run)(int);
    *(void **)&run = dlsym(dlopen(library, RTLD_NOW), "plugin_run");
    CHECK(run, "%s", dlerror());
    run(300);
#endif
    if (fork() == 0) {
        late_child();
        execl("/proc/self/exe", "target", "briefly", library, NULL);
    }
    wait(NULL);
}

static FRAME void after_exec(void)
{
    burn(300);
}

static pthread_mutex_t never_free = PTHREAD_MUTEX_INITIALIZER;

static FRAME void *wait_for_lock(void *unused)
{
    pthread_mutex_lock(&never_free);
    return unused;
}

static FRAME void *wait_for_events(void *unused)
{
    int count = epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, -1);
    /* Job control's stop does end this call so. */
    CHECK(getenv("IS_STOPPED") && errno == EINTR, "epoll_wait gave %d: %s", count, strerror(errno));
    return unused;
}

static atomic_int signals_taken;

static void take_signal(int number, siginfo_t *info, void *context)
{
    (void)number, (void)context;
    CHECK(info->si_value.sival_int == signals_taken++, "a signal was lost or doubled");
}

/* Only this thread takes the signals, or two handlers could run out of order. */
static FRAME void *count_signals(void *unused)
{
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
    work(unused);
    while (pause() < 0)
        continue;
    return unused;
}

/* Calls that a stop would break, with hardly a sleep between them, and a stream of signals. */
static FRAME void *make_fragile_calls(void *unused)
{
    static char bytes[1 << 16];
    int events = epoll_create1(0), zero = open("/dev/zero", O_RDONLY), sent = 0;
    sigset_t never_sent;
    sigemptyset(&never_sent);
    sigaddset(&never_sent, SIGUSR2);
    const struct timespec brief = {.tv_nsec = 1000};
    for (int round = 0; !is_over; round++) {
        CHECK(sigtimedwait(&never_sent, NULL, &brief) < 0 && errno == EAGAIN, "sigtimedwait: %s",
              strerror(errno));
        CHECK(epoll_wait(events, &(struct epoll_event){0}, 1, round % 32 == 0) == 0,
              "epoll_wait: %s", strerror(errno));
        CHECK(nanosleep(&brief, NULL) == 0, "nanosleep: %s", strerror(errno));
        for (int i = 0; i < 20; i++)
            CHECK(read(zero, bytes, sizeof bytes) == sizeof bytes, "a short read");
        if (sent < signals_taken + 100)
            CHECK_OK(sigqueue(getpid(), SIGRTMIN, (union sigval){.sival_int = sent++}));
    }
    for (int ms = 0; signals_taken != sent; ms++) {
        CHECK(ms < 60000, "%d signals of %d came", signals_taken, sent);
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
    _exit(ALL_HELD);
    return unused;
}

static void be_fragile(void)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    sigaction(SIGRTMIN, &(struct sigaction){.sa_sigaction = take_signal, .sa_flags = SA_SIGINFO},
              NULL);
    start(count_signals, "counter");
    start(make_fragile_calls, "caller");
    start(wait_for_events, "listener");
    serve();
    pthread_exit(NULL);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    if (strcmp(mode, "grow") == 0) {
        grow(argv[2]);
    } else if (strcmp(mode, "briefly") == 0) {
        after_exec();
    } else if (strcmp(mode, "fragile") == 0) {
        be_fragile();
    } else if (strcmp(mode, "hung") == 0) {
        pthread_mutex_lock(&never_free);
        for (int i = 0; i < 3; i++)
            start(wait_for_lock, "waiter");
        start(wait_for_events, "listener");
        serve();
    } else {
        start(strcmp(mode, "deep") == 0 ? work_deep_down : work, "worker");
        serve();
    }
    return ALL_HELD;
}
