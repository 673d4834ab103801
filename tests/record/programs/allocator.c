/* Has an allocator of its own, whose lock is held across fork, and whose fork handlers are
 * installed after the agent's. */
#include "scenario.h"

enum { HEADER = 16 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Alignas(HEADER) char heap[64 << 20];
static size_t used;

static void lock(void)
{
    pthread_mutex_lock(&mutex);
}

static void unlock(void)
{
    pthread_mutex_unlock(&mutex);
}

/* Memory is never used again, so it is always zero. */
void *calloc(size_t count, size_t size)
{
    lock();
    char *block = heap + used + HEADER;
    used += HEADER + (count * size + HEADER - 1) / HEADER * HEADER;
    unlock();
    ((size_t *)block)[-1] = count * size;
    return block;
}

void *malloc(size_t size)
{
    return calloc(1, size);
}

void *realloc(void *old, size_t size)
{
    size_t old_size = old ? ((size_t *)old)[-1] : 0;
    void *block = malloc(size);
    return old ? memcpy(block, old, old_size < size ? old_size : size) : block;
}

void free(void *block)
{
    (void)block;
    lock();
    unlock();
}

SCENARIO(forks)
{
    pthread_atfork(lock, unlock, unlock);
    pid_t child = fork();
    if (child == 0) {
        burn(200);
        _exit(0);
    }
    alarm(20);
    CHECK_OK(status_of(child));
}
