/* A program with an allocator linked in, which never frees. */
#include "known.h"

#include <string.h>

enum { HEADER = 16 };

void *malloc(size_t size)
{
    static _Alignas(HEADER) char arena[16 * MB];
    static size_t used;
    char *block =
        arena + __atomic_fetch_add(&used, (size + 2UL * HEADER) & -HEADER, __ATOMIC_RELAXED);
    memcpy(block, &size, sizeof size);
    return block + HEADER;
}

void *calloc(size_t count, size_t size)
{
    return malloc(count * size + 1);
}

void *realloc(void *old, size_t size)
{
    size_t old_size = old ? *(size_t *)((char *)old - HEADER) : 0;
    return old ? memcpy(malloc(size), old, old_size < size ? old_size : size) : malloc(size);
}

void free(void *block)
{
    (void)block;
}

int main(void)
{
    for (volatile int i = 0; i < 1000000000; i++)
        continue;
    return puts("done") < 0;
}
