/* A workspace is a stack and room for frames. Whoever takes a sample holds one meanwhile. */
#ifndef EVENTS_HANDLER_WORKSPACE_H
#define EVENTS_HANDLER_WORKSPACE_H

#include "os/handler/kernel.h"

#include <sigwalk/frame.h>

#include <stdatomic.h>

enum { WORKSPACE_STACK_SIZE = 256 << 10, MAX_WORKSPACES = 64 };

struct workspace_pool {
    _Atomic uint64_t taken, present, guarded; /* a bit for each */
    uint8_t *memory;
    size_t workspace_size, page_size;
};

/* Returns the workspace's bit, or 0 when all are taken. */
static inline uint64_t workspace_take(struct workspace_pool *pool)
{
    for (;;) {
        uint64_t free = atomic_load(&pool->present) & ~atomic_load(&pool->taken);
        uint64_t bit = free & -free;
        if (!(atomic_fetch_or(&pool->taken, bit) & bit))
            return bit;
    }
}

static inline void workspace_give_back(struct workspace_pool *pool, uint64_t bit)
{
    atomic_fetch_and(&pool->taken, ~bit);
}

/* The frames go up from here, and the stack goes down. */
static inline struct sigwalk_frame *workspace_frames(const struct workspace_pool *pool,
                                                     uint64_t bit)
{
    return (struct sigwalk_frame *)(pool->memory + WORKSPACE_STACK_SIZE +
                                    (size_t)__builtin_ctzll(bit) * pool->workspace_size);
}

/* Puts a guard page below the stack. That waits for the first use, as most are never used. */
static inline void workspace_guard(struct workspace_pool *pool, uint64_t bit)
{
    if (atomic_load_explicit(&pool->guarded, memory_order_relaxed) & bit)
        return;
    atomic_fetch_or(&pool->guarded, bit);
    kernel_call(SYS_mprotect, (long)workspace_frames(pool, bit) - WORKSPACE_STACK_SIZE,
                (long)pool->page_size, 0, 0);
}

#endif
