/* Thousands of threads end at once, and among them, from the same routine, a few work for 50 ms.
 * A profiler that spares the former its timers must still sample the latter. */
#include "host.h"

#include <pthread.h>

enum { ROUNDS = 12, IDLE_PER_ROUND = 200, WORK_MS = 50 };

static FRAME void *maybe_work(void *works)
{
    if (works)
        burn(WORK_MS);
    return NULL;
}

int main(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i <= IDLE_PER_ROUND; i++) {
            pthread_t thread;
            CHECK_OK(pthread_create(&thread, NULL, maybe_work, i == IDLE_PER_ROUND ? &i : NULL));
            CHECK_OK(pthread_join(thread, NULL));
        }
    }
    return 0;
}
