#include "writer/remote_output.h"

#include "os/handler/kernel.h"
#include "os/system.h"
#include "writer/own_process.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Channels come back when the collector next wakes, so it is woken before they can run out. */
enum { CLAIMS_PER_WAKE = 32 };

static unsigned word_for(const struct remote_output *remote, enum channel_phase phase)
{
    return remote->claim * CHANNEL_PHASES + phase;
}

static bool claim_index(struct remote_output *remote, struct arena_header *arena)
{
    remote->claim = atomic_fetch_add(&arena->claims, 1) + 1;
    if (remote->claim % CLAIMS_PER_WAKE == 0)
        wake_collector(arena);
    for (uint32_t i = 0; i < arena->channel_count && i < MAX_CHANNELS; i++) {
        if (atomic_load(&arena->channels[i]) == CHANNEL_FREE &&
            atomic_compare_exchange_strong(&arena->channels[i], &(unsigned){CHANNEL_FREE},
                                           word_for(remote, CHANNEL_CLAIMED))) {
            raise_to(&arena->channels_used, i + 1);
            remote->index = i;
            return true;
        }
    }
    return false;
}

static void describe_owner(struct remote_output *remote, struct channel_owner *owner,
                           bool is_forked)
{
    const struct own_program *program = own_program();
    struct stat name_space;
    owner->pid = getpid();
    owner->parent_pid = getppid();
    if (is_forked)
        remote->has_other_pid_namespace |= owner->parent_pid == 0;
    else
        remote->has_other_pid_namespace = stat("/proc/self/ns/pid", &name_space) != 0 ||
                                          name_space.st_ino != remote->client.arena->pid_namespace;
    owner->has_other_pid_namespace = remote->has_other_pid_namespace;
    owner->machine = program->machine;
    owner->start_ns = read_clock(CLOCK_MONOTONIC);
    owner->start_real_ns = read_clock(CLOCK_REALTIME);
    char *arguments = stpcpy(owner->text, program->path) + 1;
    memcpy(arguments, program->arguments, program->argument_bytes);
    owner->text_size = (uint32_t)(arguments + program->argument_bytes - owner->text);
}

/* A handler may be reading the old link, so it is emptied and not unmapped. */
static bool reset_link(struct remote_output *remote)
{
    if (!remote->link)
        return (remote->link = map_wiped_on_fork(sizeof *remote->link));
    kernel_call(SYS_madvise, (long)remote->link, sizeof *remote->link, MADV_DONTNEED, 0);
    /* Locked pages cannot be dropped. */
    if (remote->link->header)
        memset(remote->link, 0, sizeof *remote->link);
    return true;
}

struct channel_owner *remote_claim(struct remote_output *remote, struct channel *channel,
                                   bool is_forked)
{
    struct arena_header *arena = remote->client.arena;
    if (!remote->client.is_connected || collector_has_stopped(arena) || !reset_link(remote))
        return NULL;
    bool has_index = claim_index(remote, arena);
    struct channel_header *header =
        has_index ? arena_map_channel(&remote->client, remote->index) : NULL;
    if (!header) {
        if (has_index)
            atomic_store(&arena->channels[remote->index], CHANNEL_FREE);
        atomic_fetch_add(&arena->refusals, 1);
        return NULL;
    }
    describe_owner(remote, &header->owner, is_forked);
    remote->link->header = header;
    channel->link = remote->link;
    channel->counters = &header->counters;
    channel->queue =
        (struct queue){(uint8_t *)header + CHANNEL_HEADER_SIZE, QUEUE_SIZE, &header->positions};
    return &header->owner;
}

void remote_publish(struct remote_output *remote)
{
    struct arena_header *arena = remote->client.arena;
    atomic_store(&remote->link->arena, arena);
    atomic_store(&arena->channels[remote->index], word_for(remote, CHANNEL_OPEN));
}

/* False if the word was still `value` when the time ran out. */
static bool wait_for_collector(struct arena_header *arena, atomic_uint *word, unsigned value,
                               uint64_t patience_ns)
{
    wake_collector(arena);
    uint64_t deadline_ns = read_clock(CLOCK_MONOTONIC) + patience_ns;
    for (uint64_t now; atomic_load(word) == value;) {
        if ((now = read_clock(CLOCK_MONOTONIC)) >= deadline_ns || collector_has_stopped(arena))
            return false;
        wait_on_shared(word, value, deadline_ns - now);
    }
    return true;
}

int remote_flush(struct remote_output *remote, uint64_t patience_ns)
{
    struct arena_header *arena = remote->link ? atomic_load(&remote->link->arena) : NULL;
    if (!arena)
        return 0;
    struct channel_header *header = remote->link->header;
    unsigned done = atomic_load(&header->flushes_done);
    atomic_store(&header->flushes_asked, done + 1);
    return wait_for_collector(arena, &header->flushes_done, done, patience_ns) ? 0 : -ETIMEDOUT;
}

void remote_end(struct remote_output *remote, uint64_t cpu_ns_at_exec)
{
    struct arena_header *arena = remote->link ? atomic_exchange(&remote->link->arena, NULL) : NULL;
    if (!arena)
        return;
    struct channel_header *header = remote->link->header;
    header->cpu_ns_at_exec = cpu_ns_at_exec;
    bool needs_a_look = atomic_load(&header->counters.taken) > 0;
    atomic_uint *word = &arena->channels[remote->index];
    atomic_compare_exchange_strong(word, &(unsigned){word_for(remote, CHANNEL_OPEN)},
                                   word_for(remote, CHANNEL_ENDED));
    if (needs_a_look)
        wait_for_collector(arena, word, word_for(remote, CHANNEL_ENDED), LOOK_PATIENCE_NS);
}
