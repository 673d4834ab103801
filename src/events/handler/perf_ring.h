/* Reads the ring of a perf event, and the kernel's call chains in it. */
#ifndef EVENTS_HANDLER_PERF_RING_H
#define EVENTS_HANDLER_PERF_RING_H

#include <sigwalk/frame.h>

#include <stdbool.h>

/* kernel.perf_event_max_stack is 127 unless it has been changed. */
enum { MAX_KERNEL_FRAMES = 127 };

/* A writable mapping of one page of positions, and then a power of two of pages of records. */
struct perf_ring {
    uint8_t *mapping;
    size_t page_size, size;
};

bool perf_ring_is_empty(const struct perf_ring *ring);

/* Moves the oldest record into `copy`, cut to `room`, and returns its type. 0 if there is none. */
uint32_t perf_ring_take(const struct perf_ring *ring, uint64_t *copy, size_t room);

/* Turns a chain, which is a count and then addresses, into frames that end just before `end`. There
 * must be room for MAX_KERNEL_FRAMES. Returns how many. */
size_t kernel_frames_before(struct sigwalk_frame *end, const uint64_t *chain, uint32_t module);

#endif
