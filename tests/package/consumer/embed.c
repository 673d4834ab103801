/* A program of someone else's, in the C that is also C++. It leaves embed.data. */
#include <sigwalk/sigwalk.h>

#include <stdio.h>
#include <string.h>
#include <time.h>

/* The library has an internal function of this name. */
int chunk_init(void);
int chunk_init(void)
{
    return 0;
}

__attribute__((noinline)) static void embedded_work(void)
{
    while (clock() < CLOCKS_PER_SEC / 5)
        for (volatile int i = 0; i < 1000000;)
            i = i + 1;
}

int main(void)
{
    void *pcs[16];
    struct sigwalk_config config;
    memset(&config, 0, sizeof config);
    config.size = sizeof config;
    config.file = "embed.data";
    config.interval_ns = 4000000;
    if (sigwalk_backtrace(pcs, 16) < 2 || sigwalk_start(&config) != 0)
        return 1;
    embedded_work();
    return sigwalk_stop() + chunk_init();
}
