/* Allocates in every way that C has. Its argument is a library to load. */
#include "known.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

enum { ROUNDS = 1 << 20, BLOCKS = 20000, SIZE = 4000, TOTAL = BLOCKS * SIZE };

static void *blocks[BLOCKS];

SITE void one_in_four(void)
{
    free(kept(malloc(1024)));
    kept(NULL);
}

SITE void three_in_four(void)
{
    free(kept(malloc(3072)));
    kept(NULL);
}

/* The cycle divides the period, so a sampler with a fixed step would see only one of the two. */
static void cycle(void)
{
    errno = EDOM;
    for (int i = 0; i < ROUNDS; i++) {
        one_in_four();
        three_in_four();
    }
    CHECK(errno == EDOM);
    expect("nativemem", "one_in_four", 1024 * MB);
    expect("nativemem", "three_in_four", 3072 * MB);
    expect("nativelive", "three_in_four", 0);
}

#define LEAKS(name, call)                                                                          \
    SITE void name(void)                                                                           \
    {                                                                                              \
        for (int i = 0; i < BLOCKS; i++)                                                           \
            CHECK(kept(call));                                                                     \
        EXPECT_BYTES(TOTAL, TOTAL);                                                                \
    }

static char text[SIZE];

LEAKS(by_malloc, malloc(SIZE))
LEAKS(by_calloc, calloc(4, SIZE / 4))
LEAKS(by_memalign, memalign(32, SIZE))
LEAKS(by_aligned_alloc, aligned_alloc(32, SIZE))
LEAKS(by_posix_memalign, posix_memalign(blocks, 32, SIZE) ? NULL : blocks[0])
LEAKS(by_reallocarray, reallocarray(kept(NULL), 4, SIZE / 4))
LEAKS(inside_libc, strdup(text))

SITE void before_growth(void)
{
    for (int i = 0; i < BLOCKS; i++)
        blocks[i] = kept(malloc(SIZE));
    EXPECT_BYTES(TOTAL, 0);
}

SITE void growth(void)
{
    for (int i = 0; i < BLOCKS; i++)
        blocks[i] = kept(realloc(blocks[i], (size_t)2 * SIZE));
    EXPECT_BYTES((uint64_t)2 * TOTAL, 0);
}

static void *free_all(void *unused)
{
    for (int i = 0; i < BLOCKS; i++)
        free(blocks[i]);
    return unused;
}

SITE void growth_that_fails(void)
{
    void *block = kept(malloc(8 * MB));
    CHECK(!kept(realloc(block, PTRDIFF_MAX / 2)) && errno == ENOMEM);
    EXPECT_BYTES(8 * MB, 8 * MB);
}

static char *map(void *where, size_t size, int protection)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | (where ? MAP_FIXED : 0);
    return kept(mmap(where, size, protection, flags, -1, 0));
}

SITE void by_mmap(void)
{
    char *reserved = map(NULL, 1024 * MB, PROT_NONE);
    map(reserved, 64 * MB, PROT_READ | PROT_WRITE);
    munmap(reserved + 8 * MB, 16 * MB);
    map(reserved + 56 * MB, 16 * MB, PROT_NONE);
    munmap(reserved, 4 * MB);
    void *small = map(NULL, 4096, PROT_READ | PROT_WRITE);
    CHECK(mremap(small, 4096, 16 * MB, MREMAP_MAYMOVE) != MAP_FAILED);
    EXPECT_BYTES(80 * MB, 52 * MB);
}

int main(int argc, char **argv)
{
    pthread_t thread;
    memset(text, 'x', SIZE - 1);
    cycle();
    by_malloc(), by_calloc(), by_memalign(), by_aligned_alloc(), by_posix_memalign();
    by_reallocarray(), inside_libc(), before_growth(), growth();
    CHECK(pthread_create(&thread, NULL, free_all, NULL) == 0 && pthread_join(thread, NULL) == 0);
    growth_that_fails();
    by_mmap();
    CHECK(argc < 2 || dlopen(argv[1], RTLD_NOW));
    return 0;
}
