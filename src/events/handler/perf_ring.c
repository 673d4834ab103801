#include "events/handler/perf_ring.h"

#include "os/perf_abi.h"

#include <stdatomic.h>

static _Atomic uint64_t *position(const struct perf_ring *ring, size_t offset)
{
    return (_Atomic uint64_t *)(ring->mapping + offset);
}

bool perf_ring_is_empty(const struct perf_ring *ring)
{
    return *position(ring, PERF_RING_HEAD_AT) == *position(ring, PERF_RING_TAIL_AT);
}

uint32_t perf_ring_take(const struct perf_ring *ring, uint64_t *copy, size_t room)
{
    _Atomic uint64_t *tail = position(ring, PERF_RING_TAIL_AT);
    const uint64_t *words = (const uint64_t *)(ring->mapping + ring->page_size);
    size_t mask = (ring->size - ring->page_size) / sizeof *words - 1;
    uint64_t at = atomic_load_explicit(tail, memory_order_relaxed);
    if (perf_ring_is_empty(ring))
        return 0;
    /* The header is a type of 32 bits, flags of 16, and the size. */
    uint64_t header = words[at / sizeof *words & mask], size = header >> 48;
    for (size_t i = 1; i < size / sizeof *words && i <= room / sizeof *words; i++)
        copy[i - 1] = words[(at / sizeof *words + i) & mask];
    atomic_store_explicit(tail, at + size, memory_order_release);
    return size ? (uint32_t)header : 0;
}

size_t kernel_frames_before(struct sigwalk_frame *end, const uint64_t *chain, uint32_t module)
{
    size_t length = chain[0] <= MAX_KERNEL_FRAMES ? chain[0] : MAX_KERNEL_FRAMES + 1, count = 0;
    for (size_t i = length; i > 0 && count < MAX_KERNEL_FRAMES; i--)
        if (chain[i] >= KERNEL_START && chain[i] < PERF_FIRST_CONTEXT_MARK)
            *(end - ++count) =
                (struct sigwalk_frame){.pc = chain[i], .module = module, .position = -1};
    if (count)
        (end - count)->flags = SIGWALK_FRAME_INTERRUPTED;
    return count;
}
