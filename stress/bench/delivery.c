/* What the kernel takes to run an empty handler on a 10 ms CPU timer, in ns, in a program that
 * keeps evicting the caches. Signals come at the kernel's ticks, so this is how much longer those
 * ticks are than the others. */
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { SIGNALS = 300, MOST_GAPS = 1 << 16, SHORTEST_TICK_NS = 1500, MEMORY_SIZE = 16 << 20 };
enum { INTERVAL_NS = 10000000 };

static volatile sig_atomic_t was_signalled;
static volatile char memory[MEMORY_SIZE];
static struct {
    long ns[MOST_GAPS];
    size_t count;
} gaps[2];

static void on_signal(int signo)
{
    (void)signo;
    was_signalled = true;
}

static long clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static int compare(const void *left, const void *right)
{
    return (*(const long *)left > *(const long *)right) -
           (*(const long *)left < *(const long *)right);
}

static long median(bool has_signal)
{
    qsort(gaps[has_signal].ns, gaps[has_signal].count, sizeof(long), compare);
    return gaps[has_signal].ns[gaps[has_signal].count / 2];
}

int main(void)
{
    timer_t timer;
    for (size_t at = 0; at < MEMORY_SIZE; at += 4096)
        memory[at] = 1;
    signal(SIGALRM, on_signal);
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, NULL, &timer) != 0)
        return 1;
    timer_settime(timer, 0, &(struct itimerspec){{0, INTERVAL_NS}, {0, INTERVAL_NS}}, NULL);
    size_t at = 0;
    long last_tick = 0;
    for (long last = 0, now; gaps[true].count < SIGNALS; last = now) {
        memory[at = (at + 4096 + 64) % MEMORY_SIZE]++;
        now = clock_ns(CLOCK_MONOTONIC);
        if (now - last < SHORTEST_TICK_NS)
            continue;
        /* This clock moves only at ticks, and there are other gaps. */
        long tick = clock_ns(CLOCK_MONOTONIC_COARSE);
        if (tick == last_tick && !was_signalled)
            continue;
        last_tick = tick;
        bool has_signal = was_signalled;
        was_signalled = false;
        if (gaps[has_signal].count < MOST_GAPS)
            gaps[has_signal].ns[gaps[has_signal].count++] = now - last;
    }
    printf("%ld\n", median(true) - median(false));
    return 0;
}
