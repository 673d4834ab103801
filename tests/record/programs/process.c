/* Hosts that notice a thread which they did not make. Each checks for itself. */
#include "scenario.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/time.h>

static void forbid(unsigned call, unsigned verdict, unsigned flags)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1), BPF_STMT(BPF_RET | BPF_K, verdict),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    CHECK_OK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    CHECK_OK(
        (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &(struct sock_fprog){4, filter}));
}

/* A host that waits for a stalled writer goes on after 5 s, so a stall shows as an alarm. */
static int status_of_child(void (*body)(void))
{
    pid_t child = fork();
    if (child == 0) {
        alarm(4);
        body();
        _exit(0);
    }
    return status_of(child);
}

static void exit_thread(void)
{
    syscall(SYS_exit, 42);
}

SCENARIO(last_thread_exits_by_a_raw_call)
{
    int status = status_of_child(exit_thread);
    CHECK(WIFEXITED(status) && WEXITSTATUS(status) == 42, "status %#x", status);
}

static void die_of_policy(void)
{
    forbid(SYS_getpriority, SECCOMP_RET_KILL_THREAD, 0);
    syscall(SYS_getpriority, 0, 0);
}

SCENARIO(last_thread_is_killed_by_seccomp)
{
    int status = status_of_child(die_of_policy);
    CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGSYS, "status %#x", status);
}

SCENARIO(seccomp_refuses_setuid)
{
    forbid(SYS_setuid, SECCOMP_RET_ERRNO | EPERM, 0);
    CHECK(setuid(getuid()) == -1 && errno == EPERM, "it was allowed");
}

static void exit_at_once(int signo)
{
    (void)signo;
    _exit(0);
}

static int delay_us;

static void exit_under_a_timer(void)
{
    signal(SIGUSR1, exit_at_once);
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1};
    CHECK_OK(timer_create(CLOCK_MONOTONIC, &event, &timer));
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1000L * delay_us}, NULL);
    exit(0);
}

SCENARIO(a_handler_exits_during_exit)
{
    for (delay_us = 5; delay_us < 600; delay_us += 10)
        CHECK(status_of_child(exit_under_a_timer) == 0, "stalled at %d us", delay_us);
}

static int run_true(void *unused)
{
    (void)unused;
    return execl("/bin/true", "true", (char *)NULL);
}

static void clone_another_init(void)
{
    static char stack[1 << 18];
    int64_t start = clock_ns(CLOCK_MONOTONIC);
    CHECK(getpid() == 1, "the pid is %d", getpid());
    CHECK_OK(status_of(clone(run_true, stack + sizeof stack, CLONE_NEWPID | SIGCHLD, NULL)));
    CHECK(clock_ns(CLOCK_MONOTONIC) - start < 4000000000, "the child stalled");
}

SCENARIO(pid_1_starts_another_pid_1)
{
    CHECK_OK(unshare(CLONE_NEWPID));
    CHECK_OK(status_of_child(clone_another_init));
}

/* Whether any thread's status has this field with another value than `usual`. */
static bool any_thread_differs(const char *field, const char *usual)
{
    bool differs = false;
    DIR *threads = opendir("/proc/self/task");
    for (struct dirent *entry; (entry = readdir(threads));) {
        char path[300], text[4096] = "";
        snprintf(path, sizeof path, "/proc/self/task/%s/status", entry->d_name);
        int fd = open(path, O_RDONLY);
        const char *value = read(fd, text, sizeof text - 1) > 0 ? strstr(text, field) : NULL;
        differs |= entry->d_name[0] != '.' && value &&
                   strncmp(value + strlen(field), usual, strlen(usual)) != 0;
        close(fd);
    }
    closedir(threads);
    return differs;
}

SCENARIO(drops_every_capability)
{
    unsigned header[] = {0x20080522, 0}, none[6] = {0};
    CHECK(any_thread_differs("CapEff:\t", "0000000000000000"), "it had none to drop");
    CHECK_OK((int)syscall(SYS_capset, header, none));
    /* A writer thread follows at its next flush. The alarm ends the wait. */
    while (any_thread_differs("CapEff:\t", "0000000000000000"))
        usleep(10000);
}

SCENARIO(runs_in_real_time)
{
    CHECK(sched_getscheduler(0) == SCHED_FIFO, "the host itself was changed");
    DIR *threads = opendir("/proc/self/task");
    for (struct dirent *entry; (entry = readdir(threads));) {
        int tid = atoi(entry->d_name);
        CHECK(tid == 0 || tid == getpid() || sched_getscheduler(tid) == SCHED_OTHER, "thread %d",
              tid);
    }
    closedir(threads);
}

/* The rest can pass only if the host has no thread of ours. */

SCENARIO(has_one_thread)
{
    burn(50);
    CHECK(!any_thread_differs("Threads:\t", "1\n"), "there is another");
}

SCENARIO(no_thread_may_open_files)
{
    forbid(SYS_openat, SECCOMP_RET_KILL_PROCESS, SECCOMP_FILTER_FLAG_TSYNC);
    burn(300);
}

static void work(void)
{
    burn(300);
}

SCENARIO(no_child_may_open_files_or_sockets)
{
    forbid(SYS_openat, SECCOMP_RET_KILL_PROCESS, 0);
    forbid(SYS_socket, SECCOMP_RET_KILL_PROCESS, 0);
    CHECK_OK(status_of_child(work));
}

static void fork_a_reporter(int signo)
{
    (void)signo;
    pid_t reporter = fork();
    int status = 0;
    _exit(reporter < 0 || (reporter > 0 && (waitpid(reporter, &status, 0) < 0 || status != 0)));
}

static void free_twice(void)
{
    signal(SIGABRT, fork_a_reporter);
    close(STDERR_FILENO);
    void (*volatile release)(void *) = free;
    void *first = malloc(5000), *second = malloc(5000);
    release(first);
    release(first); /* NOLINT(clang-analyzer-unix.Malloc) */
    release(second);
    _exit(1);
}

SCENARIO(forks_while_it_crashes_in_malloc)
{
    CHECK_OK(status_of_child(free_twice));
}
