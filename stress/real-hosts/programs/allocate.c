/* allocate ROUNDS [overflow]: churns the allocator in two threads and in a forked child. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SLOTS = 4096 };

static long rounds;

__attribute__((noinline)) static unsigned churn(void)
{
    char *slots[SLOTS] = {0};
    unsigned state = 1;
    for (long round = 0; round < rounds; round++) {
        state = state * 1664525 + 1013904223;
        char **slot = &slots[(state >> 8) % SLOTS];
        free(*slot);
        *slot = malloc(1 + (state >> 21));
    }
    for (int i = 0; i < SLOTS; i++)
        free(slots[i]);
    return state;
}

static void *worker(void *result)
{
    *(unsigned *)result = churn();
    return NULL;
}

int main(int argc, char **argv)
{
    rounds = atol(argv[1]);
    if (argc > 2) {
        volatile char *block = calloc(1, 2);
        printf("%d\n", block[argc]);
        free((char *)block);
    }
    pthread_t threads[2];
    unsigned results[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, worker, &results[i]);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);

    if (fork() == 0)
        exit(churn() != results[0]);
    int status;
    wait(&status);
    printf("%u %u %d\n", results[0], results[1], status);
    return 0;
}
