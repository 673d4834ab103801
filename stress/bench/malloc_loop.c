/* Prints the CPU time, in ns, of one small malloc and its free, over so many rounds. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { HELD = 64 };

static double cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(int argc, char **argv)
{
    static void *volatile blocks[HELD];
    unsigned long rounds = argc > 1 ? strtoul(argv[1], NULL, 10) : 1;
    double start = cpu_ns();
    for (unsigned long i = 0; i < rounds; i++) {
        free(blocks[i % HELD]);
        blocks[i % HELD] = malloc(16 + i % 7 * 16);
    }
    printf("ns %f\n", (cpu_ns() - start) / (double)rounds);
    return 0;
}
