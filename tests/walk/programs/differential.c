/* Interrupts itself at random, and exits with 1 if a stack differs from libunwind's. */
#define UNW_LOCAL_ONLY
#include <alloca.h>
#include <libunwind.h>
#include <signal.h>
#include <sigwalk/walk.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { ROOM = 256, SAMPLES = 3000 };

static volatile sig_atomic_t samples, differences;
static volatile unsigned sink;
static timer_t timer;

static void arm_timer(void)
{
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 20000 + sink % 30011}, NULL);
}

static void compare_walks(int signo, siginfo_t *info, void *ucontext)
{
    struct sigwalk_frame frames[ROOM];
    struct sigwalk_stack stack = SIGWALK_STACK_INIT(frames, ROOM);
    unw_cursor_t cursor;
    unw_word_t pc;
    size_t same = 0, theirs = 0;
    (void)signo, (void)info;
    sigwalk_walk_context(ucontext, &stack);
    unw_init_local2(&cursor, ucontext, UNW_INIT_SIGNAL_FRAME);
    do {
        unw_get_reg(&cursor, UNW_REG_IP, &pc);
        same += theirs < stack.count && frames[theirs].pc == pc;
    } while (++theirs < ROOM && unw_step(&cursor) > 0);
    differences += same != theirs || same != stack.count || stack.stop != SIGWALK_STOP_ROOT;
    samples++;
    arm_timer();
}

static unsigned descend(unsigned seed, int depth);

static int compare(const void *left, const void *right)
{
    sink += descend(*(const unsigned *)left, 1);
    return memcmp(left, right, sizeof(unsigned));
}

__attribute__((noinline)) static unsigned through_libc(unsigned seed)
{
    unsigned numbers[4] = {seed, seed >> 3, seed >> 7, seed >> 11};
    struct timespec now;
    char text[32];
    qsort(numbers, 4, sizeof numbers[0], compare);
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (unsigned)snprintf(text, sizeof text, "%u", numbers[0]);
}

__attribute__((noinline)) static unsigned with_dynamic_frame(unsigned seed, int depth)
{
    volatile char *bytes = alloca(1 + seed % 512);
    bytes[0] = (char)seed;
    return descend(seed, depth) + (unsigned)bytes[0];
}

__attribute__((noinline)) static unsigned with_large_frame(unsigned seed, int depth)
{
    volatile unsigned words[3000];
    words[seed % 3000] = seed;
    return descend(seed, depth) ^ words[seed % 3000];
}

static unsigned descend(unsigned seed, int depth)
{
    seed = seed * 1664525 + 1013904223;
    if (depth <= 0)
        return seed;
    switch (seed >> 29) {
    case 0:
        return depth > 1 ? through_libc(seed) : seed;
    case 1:
    case 2:
        return with_dynamic_frame(seed, depth - 1);
    case 3:
        return with_large_frame(seed, depth - 1) + 1;
    default:
        return descend(seed, depth - 1) * descend(~seed, depth / 4);
    }
}

int main(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_sigaction = compare_walks, .sa_flags = SA_SIGINFO},
              NULL);
    timer_create(CLOCK_MONOTONIC, NULL, &timer);
    sink += through_libc(1); /* binds what it calls, outside the comparison */
    arm_timer();
    for (unsigned seed = 0; samples < SAMPLES; seed++)
        sink += descend(seed, 24);
    timer_delete(timer);
    printf("%d of %d differ\n", differences, samples);
    return differences != 0;
}
