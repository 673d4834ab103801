#include "events/buffers.h"

#include "events/handler/perf_ring.h"
#include "os/handler/kernel.h"
#include "os/system.h"

#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

static size_t count_workspaces(void)
{
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof cpus, &cpus) == 0
               ? least_of(16 + 2 * (size_t)CPU_COUNT(&cpus), MAX_WORKSPACES)
               : MAX_WORKSPACES;
}

/* The last workspace is the writer thread's. */
bool workspaces_map(struct events *events, size_t depth, bool has_kernel_frames)
{
    struct workspace_pool *pool = &events->workspaces;
    size_t count = count_workspaces(), page = (size_t)getpagesize();
    events->kernel_depth = has_kernel_frames ? MAX_KERNEL_FRAMES : 0;
    size_t size =
        WORKSPACE_STACK_SIZE +
        (((events->kernel_depth + depth) * sizeof(struct sigwalk_frame) + page - 1) & -page);
    uint8_t *memory = map_memory((count + 1) * size);
    if (!memory)
        return false;
    pool->page_size = page;
    atomic_store(&pool->guarded, 0);
    events->depth = depth;
    events->writer_frames = (struct sigwalk_frame *)(memory + count * size + WORKSPACE_STACK_SIZE);
    pool->workspace_size = size;
    atomic_store(&pool->present, UINT64_MAX >> (64 - count));
    pool->memory = memory;
    return true;
}

/* Memory is forgotten first, or the child of a fork just now would unmap the range again. */
static void forget_and_unmap(uint8_t **memory, size_t size)
{
    uint8_t *start = *memory;
    *memory = NULL;
    if (start)
        munmap(start, size);
}

void workspaces_unmap(struct events *events)
{
    struct workspace_pool *pool = &events->workspaces;
    size_t count = (size_t)__builtin_popcountll(pool->present);
    forget_and_unmap(&pool->memory, (count + 1) * pool->workspace_size);
}

bool own_queue_map(struct channel *channel)
{
    channel->own_positions = (struct queue_positions){0};
    channel->own_counters = (struct channel_counters){0};
    channel->counters = &channel->own_counters;
    channel->link = NULL;
    channel->queue = (struct queue){map_memory(QUEUE_SIZE), QUEUE_SIZE, &channel->own_positions};
    return channel->queue.bytes;
}

void own_queue_unmap(struct channel *channel)
{
    if (!channel->link)
        forget_and_unmap(&channel->queue.bytes, QUEUE_SIZE);
}

void buffers_refuse_changes(struct events *events)
{
    atomic_store(&events->takes_changes, false);
    for (int waited_ms = 0; atomic_load(&events->changers) && waited_ms < 1000; waited_ms++)
        sleep_for(NS_PER_MS);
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
