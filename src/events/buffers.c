#include "events/buffers.h"

#include "os/handler/kernel.h"
#include "os/system.h"

#include <sched.h>
#include <sys/mman.h>

static size_t count_workspaces(void)
{
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof cpus, &cpus) == 0
               ? least_of(16 + 2 * (size_t)CPU_COUNT(&cpus), MAX_WORKSPACES)
               : MAX_WORKSPACES;
}

/* One mapping holds the queue, the writer's frames and then the workspaces. */
static size_t mapping_size(const struct workspace_pool *pool, size_t count)
{
    return QUEUE_SIZE + pool->workspace_size - WORKSPACE_STACK_SIZE + count * pool->workspace_size;
}

bool buffers_map(struct events *events, size_t depth)
{
    struct workspace_pool *pool = &events->workspaces;
    size_t count = count_workspaces();
    size_t frame_bytes = (depth * sizeof(struct sigwalk_frame) + 4095) & ~(size_t)4095;
    pool->workspace_size = WORKSPACE_STACK_SIZE + frame_bytes;
    uint8_t *memory = map_memory(mapping_size(pool, count));
    if (!memory)
        return false;
    events->depth = depth;
    events->writer_frames = (struct sigwalk_frame *)(memory + QUEUE_SIZE);
    pool->memory = memory + QUEUE_SIZE + frame_bytes;
    atomic_store(&pool->present, UINT64_MAX >> (64 - count));
    events->channel->queue = (struct queue){.bytes = memory, .capacity = QUEUE_SIZE};
    return true;
}

void buffers_unmap(struct events *events)
{
    struct workspace_pool *pool = &events->workspaces;
    uint8_t *memory = events->channel->queue.bytes;
    /* Forgotten first, or the child of a fork just now would unmap the range a second time. */
    events->channel->queue.bytes = NULL;
    if (memory)
        munmap(memory, mapping_size(pool, (size_t)__builtin_popcountll(pool->present)));
}

void buffers_populate(struct events *events)
{
    const struct queue *queue = &events->channel->queue;
    populate_memory(queue->bytes, queue_usual_size(queue));
}

bool buffers_quiesce(struct events *events, uint64_t timeout_ms)
{
    atomic_store(&events->is_active, false);
    /* A thread that is ending may be queueing its last time under the lock. */
    registry_unlock(events->threads, registry_lock(events->threads));
    for (uint64_t waited = 0; atomic_load(&events->workspaces.taken); waited++) {
        if (waited == 10 * timeout_ms)
            return false;
        sleep_for(NS_PER_MS / 10);
    }
    return true;
}
