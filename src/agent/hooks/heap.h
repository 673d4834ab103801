/* Chooses the allocations to sample, and remembers them until they are freed. It takes no lock and
 * keeps errno. What every malloc and free must do is inline. */
#ifndef AGENT_HOOKS_HEAP_H
#define AGENT_HOOKS_HEAP_H

#include "cpu.h"
#include "events/handler/strata.h"

#include <stdbool.h>

enum {
    COUNTER_BITS = 16,
    SIZE_BITS = 4, /* of those */
    FILTER_SIZE = 1 << 20,
    BUCKET_BITS = 17,
    BUCKET_SIZE = 8,
    /* Past this many sampled blocks, the period doubles with each further sixteenth. */
    FULL_RATE_BLOCKS = 1 << 19
};

/* Zero is its empty state, and the kernel zeroes it in a forked child. */
struct heap {
    _Atomic uint64_t countdowns[1 << COUNTER_BITS]; /* bytes that need no look at the stratum */
    _Atomic uint8_t filter[FILTER_SIZE]; /* how many sampled blocks have these bits of address */
    struct stratum strata[1 << COUNTER_BITS];
    struct bucket {
        _Atomic uint64_t addresses[BUCKET_SIZE];
        uint64_t ids[BUCKET_SIZE];
    } buckets[1 << BUCKET_BITS];
    _Atomic uint64_t block_count;
};

extern struct heap *heap __attribute__((visibility("hidden")));

/* For each recording. False if there is no memory. */
bool heap_begin(bool follows_frees);

/* Threads have a cache line or two each. Sizes have their own counters in those, so that sites
 * whose calls are interleaved are still sampled evenly. So do `lane`s, for a hooked function that
 * calls another. */
static inline uint32_t counter_for(uint64_t size, uint32_t lane)
{
    const uint32_t golden = 0x9e3779b1;
    return (uint32_t)cpu_thread_key() * golden >> (32 - COUNTER_BITS) ^
           (uint32_t)size * golden >> (32 - SIZE_BITS) ^ lane % (1 << SIZE_BITS);
}

/* Counts an allocation, or returns false if it must go to heap_sample() instead. */
static inline bool heap_passes(uint64_t size, uint32_t lane)
{
    _Atomic uint64_t *countdown = &heap->countdowns[counter_for(size, lane)];
    uint64_t left;
    if (__builtin_expect(__builtin_sub_overflow(
                             atomic_load_explicit(countdown, memory_order_relaxed), size, &left),
                         0))
        return false;
    atomic_store_explicit(countdown, left, memory_order_relaxed);
    return true;
}

/* `block` is NULL if the allocation failed. `caller` is the hook's return address. */
void heap_sample(void *block, uint64_t size, uint32_t lane, uint64_t caller);

static inline _Atomic uint8_t *filter_for(const void *block)
{
    return &heap->filter[(uintptr_t)block >> 4 & (FILTER_SIZE - 1)];
}

static inline bool heap_may_have(const void *block)
{
    return __builtin_expect(atomic_load_explicit(filter_for(block), memory_order_relaxed), 0);
}

/* Forgets a block, before the allocator can hand it out again. Returns its id, or 0 if it was not
 * sampled. The caller then ends that block, or puts it back. */
uint64_t heap_take(const void *block);
void heap_put_back(const void *block, uint64_t id);

/* Ids count up from 1. */
uint64_t heap_new_id(void);
bool heap_follows_frees(void);

#endif
