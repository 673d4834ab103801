#include "outside/observer/snapshots.h"

#include "cpu_outside.h"
#include "os/handler/kernel.h"
#include "os/perf_abi.h"
#include "outside/observer/weights.h"

#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    STACK_BYTES = 32 << 10,
    RING_BYTES = 256 << 10,
    MOST_RINGS = 256,
    STOPS_BEFORE_RETRY = 1000
};

/* A young thread may not live for an interval. */
#define FIRST_PERIOD_NS (100 * NS_PER_US)

static int open_event(const struct observer *observer, int32_t tid, uint64_t period_ns)
{
    struct perf_attributes attributes = {
        .type = PERF_SOFTWARE,
        .size = PERF_ATTRIBUTES_WITH_CLOCK,
        .config = PERF_TASK_CLOCK,
        .sample_period = period_ns,
        .sample_type =
            PERF_SAMPLE_TIME | PERF_SAMPLE_CHAIN | PERF_SAMPLE_REGISTERS | PERF_SAMPLE_STACK,
        .flags = PERF_DISABLED | PERF_EXCLUDE_HYPERVISOR | PERF_EXCLUDE_USER_CHAIN |
                 PERF_USE_CLOCK | (observer->kernel_module ? 0 : PERF_EXCLUDE_KERNEL_CHAIN),
        .register_mask = cpu_perf_register_mask(),
        .stack_size = STACK_BYTES,
        .clock = CLOCK_MONOTONIC};
    return (int)cpu_syscall(SYS_perf_event_open, (long)&attributes, tid, -1, -1, PERF_CLOSE_ON_EXEC,
                            0);
}

int snapshots_probe(struct observer *observer)
{
    int fd = open_event(observer, observer->process->pid, NS_PER_SECOND);
    if (fd >= 0)
        close(fd);
    /* Its first thread may have ended. */
    return fd >= 0 || fd == -ESRCH ? 0 : -fd;
}

/* Rings are locked memory. */
static void end_an_idle_event(struct observer *observer)
{
    uint64_t now_ns = read_clock(CLOCK_MONOTONIC);
    for (size_t i = 0; i < observer->threads.count; i++) {
        struct observed_thread *thread = observer->threads.all[i];
        if (thread->ring_file >= 0 && !thread_is_busy(thread, now_ns)) {
            snapshots_end(observer, thread);
            return;
        }
    }
}

bool snapshots_begin(struct observer *observer, struct observed_thread *thread)
{
    if (observer->ring_count == MOST_RINGS)
        end_an_idle_event(observer);
    uint64_t period_ns = thread->is_young ? FIRST_PERIOD_NS : observer->options.interval_ns;
    int fd = observer->ring_count < MOST_RINGS ? open_event(observer, thread->tid, period_ns) : -1;
    if (fd < 0)
        return false;
    size_t page_size = (size_t)getpagesize(), size = page_size + RING_BYTES;
    void *mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (mapping == MAP_FAILED) {
        close(fd);
        return false;
    }
    observer->ring_count++;
    thread->ring_file = fd;
    thread->ring = (struct perf_ring){mapping, page_size, size};
    ioctl(fd, thread->is_young ? PERF_ENABLE_FOR : PERF_ENABLE, thread->is_young);
    return true;
}

void snapshots_end(struct observer *observer, struct observed_thread *thread)
{
    if (thread->ring_file < 0)
        return;
    munmap(thread->ring.mapping, thread->ring.size);
    close(thread->ring_file);
    thread->ring_file = -1;
    observer->ring_count--;
}

struct snapshot {
    struct sigwalk_process *process;
    uint64_t time_ns;
    const uint64_t *chain;
    struct cpu_registers registers;
    const uint8_t *stack;
    uint64_t stack_size;
    bool reads_late;                   /* from the process, whatever it has done since */
    bool lacks_memory, lacks_red_zone; /* that a walk asked for */
};

/* False for one with no 64-bit user registers, as at the very end of a thread. */
static bool parse_snapshot(const uint64_t *words, struct snapshot *snapshot)
{
    enum { REGISTERS_OF_64_BITS = 2 };
    snapshot->time_ns = *words++;
    snapshot->chain = words;
    words += 1 + *words;
    if (*words++ != REGISTERS_OF_64_BITS)
        return false;
    cpu_registers_from_perf(words, &snapshot->registers);
    words += __builtin_popcountll(cpu_perf_register_mask());
    uint64_t room = *words++;
    snapshot->stack = (const uint8_t *)words;
    snapshot->stack_size = room ? words[room / sizeof *words] : 0;
    return true;
}

static bool read_snapshot(void *data, uint64_t address, void *buffer, size_t size)
{
    struct snapshot *snapshot = data;
    uint64_t offset = address - snapshot->registers.value[CPU_SP];
    if (offset < snapshot->stack_size && size <= snapshot->stack_size - offset) {
        memcpy(buffer, snapshot->stack + offset, size);
        return true;
    }
    if (-offset - 1 < CPU_RED_ZONE) {
        snapshot->lacks_red_zone = true;
        return false;
    }
    const struct mapped_range *range = process_find_range(snapshot->process, address);
    bool is_fixed = range && !range->is_writable && range->path[0];
    if (is_fixed || snapshot->reads_late)
        return pages_read(&snapshot->process->pages, address, buffer, size);
    snapshot->lacks_memory |= range || offset < STACK_BYTES;
    return false;
}

static struct sigwalk_stack walk_snapshot(struct observer *observer, struct observed_thread *thread,
                                          struct snapshot *snapshot)
{
    struct sigwalk_registers registers = registers_for_walk(&snapshot->registers);
    registers.thread_pointer = thread->thread_pointer;
    struct sigwalk_reader reader = {sizeof reader, read_snapshot, snapshot};
    return observer_walk(observer, thread, registers, &reader);
}

/* Kernel frames cannot be had by a stop, so then the rest is read late, and marked as a guess. */
static struct sigwalk_stack walk_late(struct observer *observer, struct observed_thread *thread,
                                      struct snapshot *snapshot, size_t sure_count)
{
    snapshot->reads_late = true;
    if (!thread->thread_pointer)
        thread->thread_pointer = thread_guess_pointer(observer->process, thread->tid);
    struct sigwalk_stack stack = walk_snapshot(observer, thread, snapshot);
    for (size_t i = sure_count - (sure_count > 0); i < stack.count; i++)
        stack.frames[i].flags |= SIGWALK_FRAME_GUESSED;
    return stack;
}

/* The event's clock runs on while a hypervisor has taken the CPU away, and a full ring loses
 * snapshots. So weights follow the thread's own clock when the two drift apart. */
static uint64_t time_for_snapshot(const struct observer *observer,
                                  const struct observed_thread *thread, bool is_last)
{
    int64_t interval_ns = (int64_t)observer->options.interval_ns, due_ns = uncounted_cpu_ns(thread);
    if (thread->is_young)
        return due_ns > (int64_t)FIRST_PERIOD_NS ? (uint64_t)due_ns : FIRST_PERIOD_NS;
    if (is_last && (due_ns >= 2 * interval_ns))
        return (uint64_t)(due_ns - interval_ns / 2);
    return due_ns + (int64_t)CLOCK_LAG_NS >= interval_ns ? (uint64_t)interval_ns : 0;
}

/* False if the thread must be stopped instead. */
static bool take_snapshot(struct observer *observer, struct observed_thread *thread,
                          struct snapshot *snapshot, bool is_last)
{
    uint64_t ns = time_for_snapshot(observer, thread, is_last);
    if (!ns)
        return true;
    struct sigwalk_stack stack = walk_snapshot(observer, thread, snapshot);
    bool is_whole = stack_is_whole(&stack);
    if (!is_whole && !process_is_unchanged(observer->process, true))
        return true;
    if (snapshot->lacks_memory || (snapshot->lacks_red_zone && stack.stop != SIGWALK_STOP_ROOT)) {
        if (!observer->kernel_module)
            return false;
        stack = walk_late(observer, thread, snapshot, stack.count);
    }
    size_t added = kernel_frames_before(stack.frames, snapshot->chain, observer->kernel_module);
    stack.frames -= added;
    stack.count += added;
    observer_submit(observer, thread, METRIC_CPU, snapshot->time_ns,
                    weigh_sample(observer, thread, ns), &stack, NULL);
    return true;
}

void snapshots_take(struct observer *observer, struct observed_thread *thread)
{
    static uint64_t record[(1 << 16) / sizeof(uint64_t)];
    enum { MOST_AT_ONCE = RING_BYTES / STACK_BYTES };
    uint32_t type;
    for (int i = 0;
         i < MOST_AT_ONCE && (type = perf_ring_take(&thread->ring, record, sizeof record)); i++) {
        struct snapshot snapshot = {.process = observer->process};
        bool was_first = type == PERF_RECORD_SAMPLE && thread->is_young;
        if (type == PERF_RECORD_SAMPLE && parse_snapshot(record, &snapshot) &&
            !take_snapshot(observer, thread, &snapshot, perf_ring_is_empty(&thread->ring))) {
            snapshots_end(observer, thread);
            thread->stops_left = STOPS_BEFORE_RETRY;
            return;
        }
        if (was_first) {
            thread->is_young = false;
            ioctl(thread->ring_file, PERF_SET_PERIOD, &observer->options.interval_ns);
            ioctl(thread->ring_file, PERF_ENABLE, 0);
        }
    }
}
