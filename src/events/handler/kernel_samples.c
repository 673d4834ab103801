#include "events/handler/kernel_samples.h"

#include "cpu_outside.h"
#include "events/handler/perf_ring.h"
#include "events/handler/weigh.h"
#include "os/handler/kernel.h"
#include "os/perf_abi.h"

/* A chain, with its count and marks, and then the kind of registers and their values. */
enum { RECORD_WORDS = MAX_KERNEL_FRAMES + 8 + CPU_REGISTER_COUNT + 2, MOST_RECORDS = 1024 };

static struct perf_ring ring_of(const struct source *source, struct thread_slot *slot)
{
    return (struct perf_ring){(uint8_t *)atomic_load(&state_of(source, slot)->handle),
                              source->page_size, source->perf_ring_size};
}

uint64_t weigh_kernel_chains(struct events *events, const struct source *source,
                             struct thread_slot *slot, uint64_t cpu_ns, const char *thread_name)
{
    (void)thread_name;
    struct perf_ring ring = ring_of(source, slot);
    if (!ring.mapping)
        return 0;
    if (channel_gate(events->channel) == GATE_OPEN)
        return !perf_ring_is_empty(&ring);
    for (int i = 0; i < MOST_RECORDS && perf_ring_take(&ring, NULL, 0); i++)
        continue;
    return source == events->cpu_source ? claim_cpu_time(events, source, slot, cpu_ns) : 0;
}

/* If the signal was blocked, a chain may be from an earlier call. A call that is to be restarted
 * has had its pc moved back by an instruction. */
static bool is_beneath(const uint64_t *record, const void *ucontext)
{
    struct cpu_registers registers;
    if (record[0] > MAX_KERNEL_FRAMES + 4 || !record[1 + record[0]])
        return false;
    cpu_registers_from_perf(record + 2 + record[0], &registers);
    return registers.value[CPU_SP] == cpu_context_sp(ucontext) &&
           registers.pc - cpu_context_pc(ucontext) <= 4;
}

/* The last takes all the time that is left, so that totals add up. */
static uint64_t claim_time(struct events *events, const struct source *source,
                           struct thread_slot *slot, const struct walked_sample *sample,
                           bool is_last)
{
    uint64_t next_ns = atomic_load(&state_of(source, slot)->counted) + source->period;
    return is_last ? weigh_cpu_time(events, source, slot, sample->cpu_ns, sample->event.thread_name)
                   : claim_cpu_time(events, source, slot, least_of(next_ns, sample->cpu_ns));
}

void submit_kernel_chains(struct events *events, const struct source *source,
                          struct thread_slot *slot, const struct walked_sample *sample)
{
    enum { RECORD_OF_LOSS = 2 };
    struct perf_ring ring = ring_of(source, slot);
    uint64_t record[RECORD_WORDS] = {0};
    uint32_t type;
    bool is_last = !ring.mapping;
    for (int i = 0; i < MOST_RECORDS && !is_last; i++) {
        type = perf_ring_take(&ring, record, sizeof record);
        is_last = perf_ring_is_empty(&ring);
        bool has_chain = type == PERF_RECORD_SAMPLE && is_beneath(record, sample->ucontext);
        size_t added =
            has_chain ? kernel_frames_before(sample->frames, record, source->kernel_module) : 0;
        struct event event = sample->event;
        event.frame_count = (uint32_t)least_of(event.frame_count + added, MAX_DEPTH_OPTION);
        if (source == events->cpu_source)
            event.weight =
                has_chain || is_last ? claim_time(events, source, slot, sample, is_last) : 0;
        else
            event.weight =
                source->period * (type == RECORD_OF_LOSS ? record[1] : type == PERF_RECORD_SAMPLE);
        if (event.weight)
            channel_submit(events->channel, &event, sample->frames - added, sample->labels);
    }
}
