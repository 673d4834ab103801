/* Holds memory through the turns of a process's life that its argument names. */
#include "known.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

SITE void *early(uint64_t size)
{
    return kept(malloc(size));
}

SITE void *passing(uint64_t size)
{
    return kept(malloc(size));
}

SITE void *late(uint64_t size)
{
    return kept(malloc(size));
}

static void pause_ms(unsigned ms)
{
    usleep(ms * 1000);
}

static void fork_once(void *block)
{
    if (fork() == 0) {
        free(block);
        late(8 * MB);
        _exit(0);
    }
    wait(NULL);
}

static void rise_and_fall(void)
{
    pause_ms(300);
    void *block = passing(256 * MB);
    pause_ms(600);
    free(block);
    pause_ms(300);
    late(8 * MB);
}

static void free_millions(void)
{
    for (int i = 0; i < 5000000; i++)
        free(passing(64));
}

static void hold_a_million(void)
{
    for (int i = 0; i < 1000000; i++) {
        late(64);
        if (i % 4000 == 0)
            pause_ms(1);
    }
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    void *block = early(32 * MB);
    if (strcmp(argv[1], "fork") == 0)
        fork_once(block);
    if (strcmp(argv[1], "peak") == 0)
        rise_and_fall();
    if (strcmp(argv[1], "frees") == 0)
        free_millions();
    if (strcmp(argv[1], "many") == 0)
        hold_a_million();
    if (strcmp(argv[1], "exec") == 0) {
        execl("/no/such/program", "none", NULL);
        free(block);
        late(8 * MB);
    }
    if (strcmp(argv[1], "kill") == 0) {
        free(passing(64 * MB));
        pause_ms(1000);
        raise(SIGKILL);
    }
    return 0;
}
