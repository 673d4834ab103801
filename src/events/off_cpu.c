/* Time off the CPU. The writer walks sleeping threads from outside, so that none is ever woken. */
#include "events/handler/weigh.h"
#include "events/source.h"
#include "os/handler/clock.h"
#include "os/handler/kernel.h"
#include "os/notes.h"
#include "os/system.h"
#include "threads/thread_scan.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    KEPT_FRAMES = 672,
    /* A thread that is never caught asleep was waiting for a CPU. After this many looks, that
     * time is no longer charged to its next sleep. */
    LOOKS_OWED = 4,
    /* Looking gets at most one part in so many of a CPU, and slows as threads are added. */
    CPU_SHARE = 20,
    THREADS_PER_INTERVAL = 128
};

/* The last stack, which holds for as long as the thread does not run. */
struct sleeping_stack {
    uint64_t cpu_ns;
    struct event event;
    struct sigwalk_frame frames[KEPT_FRAMES];
};

/* A clock that runs while a thread with this much CPU time does not. */
static uint64_t time_off_cpu(uint64_t cpu_ns)
{
    return read_time() - cpu_ns;
}

/* The file reads "running", or ends with the stack pointer and the pc. */
static bool read_registers(int32_t tid, struct sigwalk_registers *registers)
{
    char path[64], text[256];
    snprintf(path, sizeof path, "/proc/self/task/%d/syscall", tid);
    char *pc = read_small_file(path, text, sizeof text) > 0 ? strrchr(text, ' ') : NULL;
    char *sp = pc ? memrchr(text, ' ', (size_t)(pc - text)) : NULL;
    if (!sp)
        return false;
    *registers = (struct sigwalk_registers){
        .size = sizeof *registers, .pc = strtoull(pc, NULL, 16), .known = 1U << CPU_SP, .tid = tid};
    registers->value[CPU_SP] = strtoull(sp, NULL, 16);
    return registers->pc != 0;
}

static bool walk_sleeper(struct events *events, const struct thread_slot *slot, struct event *event,
                         char given_name[THREAD_NAME_SIZE])
{
    int32_t tid = slot->thread.tid;
    struct sigwalk_registers registers;
    if (!read_registers(tid, &registers))
        return false;
    registers.thread_pointer = walk_thread_pointer_of(atomic_load(&slot->pthread));
    struct sigwalk_stack stack = SIGWALK_STACK_INIT(events->writer_frames, events->depth);
    uint64_t start_ns = read_time();
    /* No stack bounds: the thread may end, and its stack go, during the walk. */
    walk_from_registers(&registers, &(struct walk_hints){.tid = tid, .thread_name = given_name},
                        NULL, &stack);
    atomic_fetch_add(&events->channel->counters->walk_ns, read_time() - start_ns);
    *event = (struct event){
        .tid = tid, .frame_count = (uint32_t)stack.count, .stop = (uint8_t)stack.stop};
    return true;
}

static void keep_stack(struct thread_slot *slot, uint64_t cpu_ns, const struct event *event,
                       const struct sigwalk_frame *frames)
{
    if (!slot->sleeping_stack)
        slot->sleeping_stack = map_memory(sizeof *slot->sleeping_stack);
    if (!slot->sleeping_stack || event->frame_count > KEPT_FRAMES)
        return;
    slot->sleeping_stack->cpu_ns = cpu_ns;
    slot->sleeping_stack->event = *event;
    memcpy(slot->sleeping_stack->frames, frames, event->frame_count * sizeof *frames);
}

/* `gap_ns` is the time since the last look. */
static void look_at(struct events *events, const struct source *source, struct thread_slot *slot,
                    uint64_t gap_ns)
{
    int32_t tid = slot->thread.tid;
    uint64_t cpu_ns = read_clock(thread_clock(tid)), off_cpu_ns = time_off_cpu(cpu_ns);
    if (cpu_ns == 0)
        return;
    _Atomic uint64_t *counted_ns = &state_of(source, slot)->counted;
    struct event event;
    char given_name[THREAD_NAME_SIZE] = "";
    struct label labels[SIGWALK_MAX_LABELS];
    unsigned label_count = labels_copy(atomic_load(&slot->pthread), labels);
    const struct sleeping_stack *kept = slot->sleeping_stack;
    const struct sigwalk_frame *frames = events->writer_frames;

    if (kept && kept->event.tid == tid && kept->cpu_ns == cpu_ns) {
        event = kept->event;
        frames = kept->frames;
    } else if (walk_sleeper(events, slot, &event, given_name) &&
               read_clock(thread_clock(tid)) == cpu_ns) {
        read_thread_name(slot, event.thread_name);
        take_name_from_plugin(slot, given_name, event.thread_name);
        keep_stack(slot, cpu_ns, &event, frames);
    } else {
        uint64_t overdue_ns = off_cpu_ns > LOOKS_OWED * gap_ns
                                  ? claim_up_to(counted_ns, off_cpu_ns - LOOKS_OWED * gap_ns)
                                  : 0;
        if (overdue_ns) {
            read_thread_name(slot, event.thread_name);
            channel_submit_unsampled(events->channel, source->metric, overdue_ns, slot,
                                     event.thread_name);
        }
        return;
    }
    event.metric = source->metric;
    event.time_ns = off_cpu_ns + cpu_ns;
    event.weight = claim_up_to(counted_ns, off_cpu_ns);
    event.label_count = (uint8_t)label_count;
    if (event.weight)
        channel_submit(events->channel, &event, frames, labels);
}

static void look_at_each(struct events *events, const struct source *source, uint64_t gap_ns)
{
    /* The lock is let go between threads, so that the host can start and end its own. */
    for (size_t i = 0, more = true; more; i++) {
        uint64_t mask = registry_lock(events->threads);
        struct thread_slot *slot = registry_at(events->threads, i);
        if (slot && slot_has_thread(slot))
            look_at(events, source, slot, gap_ns);
        more = slot != NULL;
        registry_unlock(events->threads, mask);
    }
}

static void note_if_slowed(struct source *source, uint64_t now_ns)
{
    enum { LEAST_LOOKS_DUE = 20 };
    uint64_t looks_due = (now_ns - source->first_tick_ns) / source->period;
    if (2 * ++source->tick_count < looks_due && looks_due >= LEAST_LOOKS_DUE)
        notes_add("sleeping threads were sampled less than half as often as asked, because there "
                  "were many or the machine was busy; weights are still right");
}

static uint64_t look_if_due(struct events *events, struct source *source, uint64_t now_ns)
{
    if (now_ns < source->next_tick_ns)
        return source->next_tick_ns;
    uint64_t start_ns = read_clock(CLOCK_THREAD_CPUTIME_ID);
    look_at_each(events, source, most_of(now_ns - source->last_tick_ns, source->period));
    uint64_t cost_ns = read_clock(CLOCK_THREAD_CPUTIME_ID) - start_ns;
    uint64_t gap_ns =
        source->period * (1 + registry_thread_count(events->threads) / THREADS_PER_INTERVAL);
    note_if_slowed(source, now_ns);
    /* Random gaps cannot fall in step with a host's own periodic work. */
    gap_ns = gap_ns / 2 + random_number() % gap_ns;
    source->last_tick_ns = now_ns;
    return source->next_tick_ns = now_ns + most_of(gap_ns, CPU_SHARE * cost_ns);
}

static void count_from_now(const struct source *source, struct thread_slot *slot, uint64_t cpu_ns)
{
    atomic_store(&state_of(source, slot)->counted, time_off_cpu(cpu_ns));
}

static uint64_t claim_rest(struct events *events, const struct source *source,
                           struct thread_slot *slot, uint64_t cpu_ns)
{
    (void)events;
    /* The clock of a thread that has ended reads as 0. */
    return cpu_ns ? claim_up_to(&state_of(source, slot)->counted, time_off_cpu(cpu_ns)) : 0;
}

const struct source_type off_cpu_source = {
    .start_counting = count_from_now,
    .claim_rest = claim_rest,
    .tick = look_if_due,
    .needs_thread = true,
};
