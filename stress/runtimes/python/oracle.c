/* The C half of oracle.py. At random instants it walks a thread, and has faulthandler print the
 * interpreter's own trace of the same instant. That runs in a forked copy, since it trusts frames
 * that may be half built. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sigwalk/sigwalk.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MAX_FRAMES = 1024, LONGEST_GAP_NS = 2000000 };

extern atomic_int oracle_walks_left;
int oracle_start(int descriptor);
void oracle_stop(void);
void oracle_call(void (*callback)(void));

atomic_int oracle_walks_left;
static _Thread_local timer_t timer __attribute__((tls_model("initial-exec")));
static int output;

void oracle_call(void (*callback)(void))
{
    callback();
}

static void arm_timer(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    struct itimerspec once = {.it_value.tv_nsec =
                                  LONGEST_GAP_NS - now.tv_nsec % (LONGEST_GAP_NS / 2)};
    timer_settime(timer, 0, &once, NULL);
}

/* With no stream and no allocation, whose locks the interrupted code may hold. */
#define PRINT(...)                                                                                 \
    do {                                                                                           \
        char line[2048];                                                                           \
        if (write(output, line, (size_t)snprintf(line, sizeof line, __VA_ARGS__)) < 0)             \
            _exit(1);                                                                              \
    } while (0)

static void print_walk(const struct sigwalk_stack *stack)
{
    PRINT("\nwalk\t%s\n", sigwalk_stop_name(stack->stop));
    for (size_t i = 0; i < stack->count; i++) {
        const struct sigwalk_frame *frame = &stack->frames[i];
        if (frame->flags & SIGWALK_FRAME_GUESSED)
            PRINT("guess\n");
        if (frame->kind != SIGWALK_FRAME_NATIVE)
            PRINT("python\t%s\t%u\t%s\n", sigwalk_name_get(frame->name)->file, frame->line,
                  sigwalk_name_get(frame->name)->method);
        else if (frame->module &&
                 sigwalk_module_get(frame->module)->start <= (uintptr_t)oracle_call &&
                 sigwalk_module_get(frame->module)->end > (uintptr_t)oracle_call)
            PRINT("oracle\n");
    }
}

static void print_own_trace(void)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    syscall(SYS_tgkill, getpid(), gettid(), SIGUSR1);
    PRINT("end\n");
    _exit(0);
}

static void compare(int signal, siginfo_t *info, void *ucontext)
{
    (void)signal, (void)info;
    static struct sigwalk_frame frames[MAX_FRAMES];
    static atomic_bool is_busy;
    int saved_errno = errno;
    if (oracle_walks_left > 0 && !atomic_exchange(&is_busy, true)) {
        oracle_walks_left--;
        struct sigwalk_stack stack = SIGWALK_STACK_INIT(frames, MAX_FRAMES);
        sigwalk_walk_context(ucontext, &stack);
        print_walk(&stack);
        pid_t child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
        if (child == 0)
            print_own_trace();
        waitpid(child, NULL, 0);
        is_busy = false;
    }
    arm_timer();
    errno = saved_errno;
}

/* For the calling thread. Returns 0 if it has started. */
int oracle_start(int descriptor)
{
    struct sigaction action = {.sa_sigaction = compare, .sa_flags = SA_SIGINFO | SA_RESTART};
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF};
    event._sigev_un._tid = gettid();
    output = descriptor;
    if (sigwalk_cpython_attach() || sigaction(SIGPROF, &action, NULL) ||
        timer_create(CLOCK_MONOTONIC, &event, &timer))
        return -1;
    arm_timer();
    return 0;
}

void oracle_stop(void)
{
    timer_delete(timer);
}
