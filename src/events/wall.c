#include "events/wall.h"

#include "os/handler/kernel.h"
#include "os/system.h"
#include "threads/registry.h"
#include "threads/thread_scan.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    KEPT_FRAMES = 672,
    /* A thread that is never caught asleep was waiting for a CPU. After this many looks, that
     * time is no longer charged to its next sleep. */
    LOOKS_OWED = 4
};

/* The last stack, which holds for as long as the thread does not run. */
struct sleeping_stack {
    uint64_t cpu_ns;
    struct sample_head head;
    struct sigwalk_frame frames[KEPT_FRAMES];
};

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

static bool walk_sleeper(int32_t tid, struct sample_head *head, struct sigwalk_frame *frames)
{
    struct sigwalk_registers registers;
    if (!read_registers(tid, &registers))
        return false;
    struct sigwalk_stack stack = SIGWALK_STACK_INIT(frames, sampling.depth);
    uint64_t start_ns = read_clock(CLOCK_MONOTONIC);
    /* No stack bounds: the thread may end, and its stack go, during the walk. */
    walk_from_registers(&registers, &(struct walk_hints){.tid = tid}, &stack);
    atomic_fetch_add(&sampling.walk_ns, read_clock(CLOCK_MONOTONIC) - start_ns);
    *head = (struct sample_head){.tid = tid,
                                 .frame_count = (uint32_t)stack.count,
                                 .stop = (uint8_t)stack.stop,
                                 .is_off_cpu = true};
    return true;
}

static void keep_stack(struct thread_slot *slot, uint64_t cpu_ns, const struct sample_head *head,
                       const struct sigwalk_frame *frames)
{
    if (!slot->sleeping_stack)
        slot->sleeping_stack = map_memory(sizeof *slot->sleeping_stack);
    if (!slot->sleeping_stack || head->frame_count > KEPT_FRAMES)
        return;
    slot->sleeping_stack->cpu_ns = cpu_ns;
    slot->sleeping_stack->head = *head;
    memcpy(slot->sleeping_stack->frames, frames, head->frame_count * sizeof *frames);
}

static void look_at(struct thread_slot *slot, uint64_t gap_ns, struct sigwalk_frame *frames)
{
    int32_t tid = slot->thread.tid;
    uint64_t cpu_ns = read_clock(thread_clock(tid)), off_cpu_ns = time_off_cpu(cpu_ns);
    if (cpu_ns == 0)
        return;
    struct sample_head head;
    struct label labels[SIGWALK_MAX_LABELS];
    unsigned label_count = labels_copy(atomic_load(&slot->pthread), labels);
    struct sleeping_stack *kept = slot->sleeping_stack;

    if (kept && kept->head.tid == tid && kept->cpu_ns == cpu_ns) {
        head = kept->head;
        frames = kept->frames;
    } else if (walk_sleeper(tid, &head, frames) && read_clock(thread_clock(tid)) == cpu_ns) {
        read_thread_name(slot, head.thread_name);
        keep_stack(slot, cpu_ns, &head, frames);
    } else {
        uint64_t overdue_ns =
            off_cpu_ns > LOOKS_OWED * gap_ns
                ? claim_up_to(&slot->counted_off_cpu_ns, off_cpu_ns - LOOKS_OWED * gap_ns)
                : 0;
        if (overdue_ns) {
            read_thread_name(slot, head.thread_name);
            submit_unsampled(slot, head.thread_name, overdue_ns, true);
        }
        return;
    }
    head.time_ns = off_cpu_ns + cpu_ns;
    head.weight = claim_up_to(&slot->counted_off_cpu_ns, off_cpu_ns);
    head.label_count = (uint8_t)label_count;
    if (head.weight)
        submit_sample(&head, frames, labels);
}

void sample_sleeping_threads(uint64_t gap_ns, struct sigwalk_frame *frames)
{
    /* The lock is let go between threads, so that the host can start and end its own. */
    for (size_t i = 0, more = true; more; i++) {
        uint64_t mask = registry_lock();
        struct thread_slot *slot = registry_at(i);
        if (slot && slot_has_thread(slot))
            look_at(slot, gap_ns, frames);
        more = slot != NULL;
        registry_unlock(mask);
    }
}
