/* Spends a third of a second on one line of an inlined function. */
#include <time.h>

static inline __attribute__((always_inline)) void inner(void)
{
    for (volatile int i = 0; i < 1000000; i++) /* the hot line */
        ;
}

__attribute__((noinline)) void outer(void)
{
    while (clock() < CLOCKS_PER_SEC / 3)
        inner();
}

int main(void)
{
    outer();
    return 0;
}
