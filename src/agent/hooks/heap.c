#include "agent/hooks/heap.h"

#include "agent/hooks/hooks.h"
#include "os/handler/hash.h"
#include "os/notes.h"
#include "os/system.h"
#include "sampler/calls.h"

#include <errno.h>
#include <sys/mman.h>

enum { BLOCKS_PER_DOUBLING = FULL_RATE_BLOCKS / 16 };

/* Bytes to let pass while nothing is recorded. It is few, as a forked child is just about to be. */
enum { IDLE_RUN = 4096 };

struct heap *heap;

static bool is_following;
static atomic_bool has_slowed;
static _Atomic uint64_t last_id;

bool heap_begin(bool follows_frees)
{
    is_following = follows_frees;
    has_slowed = false;
    /* A hook may be running, so it is emptied and never unmapped. */
    if (heap)
        kernel_call(SYS_madvise, (long)heap, sizeof *heap, MADV_DONTNEED, 0);
    else
        heap = map_wiped_on_fork(sizeof *heap);
    return heap;
}

uint64_t heap_new_id(void)
{
    return atomic_fetch_add(&last_id, 1) + 1;
}

bool heap_follows_frees(void)
{
    return is_following;
}

/* A block is in one of two buckets, or is not followed. */
static struct bucket *bucket_of(const void *block, unsigned choice)
{
    uint64_t hash = hash_step(hash_step(choice, (uintptr_t)block), 0);
    return &heap->buckets[hash >> (64 - BUCKET_BITS)];
}

/* A count that has reached the top stays there. */
static void count_in_filter(const void *block, int change)
{
    _Atomic uint8_t *count = filter_for(block);
    for (uint8_t now = atomic_load(count); now != UINT8_MAX && now + change >= 0;)
        if (atomic_compare_exchange_weak(count, &now, (uint8_t)(now + change)))
            return;
}

/* Taking the first free place of either keeps the two buckets level. */
static bool remember(const void *block, uint64_t id)
{
    struct bucket *buckets[] = {bucket_of(block, 0), bucket_of(block, 1)};
    for (size_t i = 0; i < (size_t)2 * BUCKET_SIZE; i++) {
        struct bucket *bucket = buckets[i % 2];
        if (atomic_compare_exchange_strong(&bucket->addresses[i / 2], &(uint64_t){0},
                                           (uintptr_t)block)) {
            bucket->ids[i / 2] = id;
            count_in_filter(block, 1);
            atomic_fetch_add(&heap->block_count, 1);
            return true;
        }
    }
    return false;
}

uint64_t heap_take(const void *block)
{
    for (unsigned choice = 0; block && choice < 2; choice++) {
        struct bucket *bucket = bucket_of(block, choice);
        for (size_t i = 0; i < BUCKET_SIZE; i++) {
            if (atomic_load(&bucket->addresses[i]) != (uintptr_t)block)
                continue;
            uint64_t id = bucket->ids[i];
            atomic_store(&bucket->addresses[i], 0);
            count_in_filter(block, -1);
            atomic_fetch_sub(&heap->block_count, 1);
            return id;
        }
    }
    return 0;
}

void heap_put_back(const void *block, uint64_t id)
{
    if (!remember(block, id))
        sampler_release_block(METRIC_NATIVEMEM, id);
}

static uint64_t current_period(void)
{
    uint64_t period = sampler_period(METRIC_NATIVEMEM);
    int64_t excess = (int64_t)atomic_load(&heap->block_count) - FULL_RATE_BLOCKS;
    if (excess < 0)
        return period;
    if (!atomic_exchange(&has_slowed, true)) {
        int saved_errno = errno;
        notes_add(
            "over %d sampled blocks were live at once, so nativemem lowered its rate; weights "
            "are still right, but less exact",
            FULL_RATE_BLOCKS);
        errno = saved_errno;
    }
    return period << (1 + excess / BLOCKS_PER_DOUBLING);
}

static uint64_t weigh(uint64_t size, uint32_t counter)
{
    _Atomic uint64_t *countdown = &heap->countdowns[counter];
    struct stratum *stratum = &heap->strata[counter];
    uint64_t period = current_period();
    if (period == 0) {
        atomic_store(countdown, IDLE_RUN);
        return 0;
    }
    stratum_take_back(stratum, atomic_exchange(countdown, 0));
    uint64_t weight = stratum_advance(stratum, size, period);
    atomic_store_explicit(countdown, stratum_lend(stratum, period - 1), memory_order_relaxed);
    return weight;
}

void heap_sample(void *block, uint64_t size, uint32_t lane, uint64_t caller)
{
    struct called_event event = {
        .metric = METRIC_NATIVEMEM, .weight = weigh(size, counter_for(size, lane)), .amount = size};
    if (!event.weight || !block || is_allocators_own_call(caller))
        return;
    /* It was freed by a call that no hook saw. */
    uint64_t stale = heap_may_have(block) ? heap_take(block) : 0;
    if (stale)
        sampler_release_block(METRIC_NATIVEMEM, stale);
    event.id = is_following ? heap_new_id() : 0;
    if (sampler_record(&event) && event.id)
        heap_put_back(block, event.id);
}
