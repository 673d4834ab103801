/* pauses SECONDS: watches the clock from 30 calls deep, and prints a typical pause in µs: the one
 * in the middle of the longest, of which it takes as many as there are samples at 10 ms. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MOST_PAUSES = 1 << 20, SHORTEST_PAUSE_NS = 1000, DEPTH = 30 };

static int64_t pauses[MOST_PAUSES];
static size_t count;

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

__attribute__((noinline)) static void watch(int depth, int64_t end_ns)
{
    if (depth)
        watch(depth - 1, end_ns);
    for (int64_t last = now_ns(), now; (now = now_ns()) < end_ns; last = now)
        if (now - last >= SHORTEST_PAUSE_NS && count < MOST_PAUSES)
            pauses[count++] = now - last;
}

static int longest_first(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a < b) - (a > b);
}

int main(int argc, char **argv)
{
    long seconds = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    if (seconds < 1 || seconds > 1000)
        return 2;
    watch(DEPTH, now_ns() + seconds * 1000000000);
    qsort(pauses, count, sizeof *pauses, longest_first);
    printf("%f\n", (double)pauses[seconds * 50] / 1000);
    return 0;
}
