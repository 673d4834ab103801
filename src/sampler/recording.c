#include "sampler/recording.h"

#include "events/accounting.h"
#include "events/source.h"
#include "events/wall.h"
#include "events/warm_up.h"
#include "os/handler/kernel.h"
#include "os/system.h"
#include "threads/churn.h"
#include "threads/registry.h"
#include "threads/thread_scan.h"
#include "writer/convert.h"
#include "writer/delivery.h"
#include "writer/output.h"

#include <errno.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#define FLUSH_INTERVAL_NS (100 * NS_PER_MS)

/* Each chore that grows with the number of threads gets at most one part in so many of a CPU. */
enum { SCAN_SHARE = 200, IDLE_SCAN_SHARE = 5000, WALL_SHARE = 20, THREADS_PER_WALL_INTERVAL = 128 };

/* Sampling goes on while none of these holds. */
enum hold { NOT_BEGUN = 1, DELAYED = 2, PAUSED = 4, IN_EXEC = 8, ENDED = 16 };

static const struct sampler_setup *setup;
static unsigned holds;
static bool counts_start_up;
static size_t memory_size;
static struct sigwalk_frame *wall_frames;
static uint64_t next_flush_ns, next_scan_ns, next_idle_scan_ns, next_wall_ns, last_wall_ns;
static uint64_t taken_at_last_flush;

static size_t count_workspaces(void)
{
    cpu_set_t cpus;
    size_t count = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? 16 + 2 * (size_t)CPU_COUNT(&cpus)
                                                                 : MAX_WORKSPACES;
    return count < MAX_WORKSPACES ? count : MAX_WORKSPACES;
}

static bool map_buffers(const struct options *options)
{
    size_t count = count_workspaces();
    size_t frame_bytes = (options->depth * sizeof(struct sigwalk_frame) + 4095) & ~(size_t)4095;
    sampling.workspace_size = WORKSPACE_STACK_SIZE + frame_bytes;
    memory_size = QUEUE_SIZE + frame_bytes + count * sampling.workspace_size;
    uint8_t *memory = map_memory(memory_size);
    if (!memory)
        return false;
    sampling.queue = (struct queue){.bytes = memory, .capacity = QUEUE_SIZE};
    wall_frames = (struct sigwalk_frame *)(memory + QUEUE_SIZE);
    sampling.workspaces = memory + QUEUE_SIZE + frame_bytes;
    atomic_store(&sampling.workspaces_present, UINT64_MAX >> (64 - count));
    return true;
}

static void unmap_buffers(void)
{
    if (sampling.queue.bytes)
        munmap(sampling.queue.bytes, memory_size);
    sampling.queue.bytes = NULL;
}

int recording_open(const struct sampler_setup *new_setup, bool is_child,
                   char error[OPTION_ERROR_SIZE])
{
    setup = new_setup;
    const struct options *options = &setup->options;
    if (is_child) {
        convert_after_fork();
        unmap_buffers();
    }
    holds = NOT_BEGUN | (is_child ? holds & (PAUSED | ENDED) : 0);
    if (read_clock(CLOCK_MONOTONIC) < options->since_ns + options->delay_ns)
        holds |= DELAYED;
    counts_start_up = (setup->counts_start_up || is_child) && holds == NOT_BEGUN;
    sampling.interval_ns = options->interval_ns;
    sampling.period = options->period;
    sampling.counts_off_cpu = options->wall_ns != 0;
    sampling.depth = options->depth;
    next_flush_ns = next_scan_ns = next_idle_scan_ns = next_wall_ns = 0;
    delivery_begin(setup);
    warm_up_reset();

    if (!map_buffers(options))
        return option_error(error, "there is no memory for the sampler's buffers"), -ENOMEM;
    int result = output_open(setup, is_child, error);
    if (result != 0)
        unmap_buffers();
    return result;
}

/* Returns false if one is still running after `timeout_ms`. */
static bool stop_handlers(uint64_t timeout_ms)
{
    atomic_store(&sampling.is_active, false);
    /* A thread that is ending may be queueing its last time under the lock. */
    registry_unlock(registry_lock());
    for (uint64_t waited = 0; atomic_load(&sampling.workspaces_taken); waited++) {
        if (waited == 10 * timeout_ms)
            return false;
        sleep_for(NS_PER_MS / 10);
    }
    return true;
}

static void release_found_thread(struct thread_slot *slot, void *unused)
{
    (void)unused;
    if (slot->state == SLOT_FOUND)
        registry_release(slot);
}

void recording_close(void)
{
    bool is_quiet = stop_handlers(60000);
    registry_disarm_all();
    registry_visit(release_found_thread, NULL);
    output_close();
    /* A handler that a debugger holds may yet use them. */
    if (is_quiet)
        unmap_buffers();
}

/* Returns how much of the process's CPU clock the stream accounts for. */
static uint64_t add_hold(enum hold hold)
{
    bool was_sampling = holds == 0;
    holds |= hold;
    if (!was_sampling)
        return read_clock(CLOCK_PROCESS_CPUTIME_ID);
    stop_handlers(1000);
    delivery_drain();
    uint64_t counted_ns = accounting_settle();
    if (hold != ENDED)
        registry_disarm_all();
    return counted_ns;
}

static void lift_hold(enum hold hold)
{
    if (!(holds & hold) || (holds &= ~(unsigned)hold) != 0)
        return;
    uint64_t cpu_ns = accounting_begin();
    struct encoder *encoder = output_encoder();
    if (counts_start_up && encoder && sampling.interval_ns)
        encoder_count_start_up(encoder, cpu_ns);
    counts_start_up = false;
    last_wall_ns = read_clock(CLOCK_MONOTONIC);
    next_flush_ns = last_wall_ns + FLUSH_INTERVAL_NS;
    registry_arm_all();
    atomic_store(&sampling.is_active, true);
}

void recording_begin(void)
{
    lift_hold(NOT_BEGUN);
}

int recording_pause(void)
{
    add_hold(PAUSED);
    return 0;
}

int recording_resume(void)
{
    lift_hold(PAUSED);
    scan_threads();
    return 0;
}

int recording_flush(void)
{
    return holds & ENDED ? 0 : delivery_flush(true);
}

int recording_suspend_for_exec(void)
{
    if (holds & ENDED)
        return -EALREADY;
    int result = delivery_end_stream(add_hold(IN_EXEC));
    convert_reap(true);
    return result;
}

int recording_resume_after_exec(void)
{
    /* The time between the attempts of a search along PATH still belongs to the profile. */
    uint64_t counted_ns = atomic_load(&sampling.counted_cpu_ns);
    bool was_sampling = holds == IN_EXEC;
    lift_hold(IN_EXEC);
    if (was_sampling)
        atomic_store(&sampling.counted_cpu_ns, counted_ns);
    return 0;
}

int recording_end(void)
{
    if (holds & ENDED)
        return -EALREADY;
    add_hold(ENDED);
    return delivery_end_stream(0);
}

static uint64_t earlier(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static uint64_t later(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* Threads that all register, and that all get their signals, need no scan. */
static void look_for_threads(uint64_t now, bool seem_the_same)
{
    if (now < next_scan_ns ||
        (now < next_idle_scan_ns && (seem_the_same || !threads_have_changed())))
        return;
    uint64_t start_ns = read_clock(CLOCK_THREAD_CPUTIME_ID);
    if (registry_count(SLOT_FOUND) > 0 || threads_have_changed())
        scan_threads();
    accounting_catch_up();
    uint64_t cost_ns = read_clock(CLOCK_THREAD_CPUTIME_ID) - start_ns;
    next_scan_ns = now + SCAN_SHARE * cost_ns;
    next_idle_scan_ns = now + IDLE_SCAN_SHARE * cost_ns;
}

static uint64_t look_at_sleepers(uint64_t now)
{
    if (now < next_wall_ns)
        return next_wall_ns;
    uint64_t start_ns = read_clock(CLOCK_THREAD_CPUTIME_ID);
    sample_sleeping_threads(later(now - last_wall_ns, setup->options.wall_ns), wall_frames);
    uint64_t cost_ns = read_clock(CLOCK_THREAD_CPUTIME_ID) - start_ns;
    size_t threads = registry_count(SLOT_FOUND) + registry_count(SLOT_REGISTERED);
    uint64_t gap_ns = setup->options.wall_ns * (1 + threads / THREADS_PER_WALL_INTERVAL);
    /* Random gaps cannot fall in step with a host's own periodic work. */
    gap_ns = gap_ns / 2 + random_number() % gap_ns;
    last_wall_ns = now;
    return next_wall_ns = now + later(gap_ns, WALL_SHARE * cost_ns);
}

static void signal_thread(struct thread_slot *slot, void *unused)
{
    (void)unused;
    source_signal_thread(slot);
}

static uint64_t signal_running_threads(uint64_t now)
{
    prctl(PR_SET_TIMERSLACK, 1);
    registry_visit(signal_thread, NULL);
    return now + sampling.interval_ns;
}

static void rotate(void)
{
    if (holds == 0)
        accounting_settle();
    delivery_end_stream(0);
    output_rotate();
    delivery_begin_file();
}

/* Returns false when the host has no thread left. */
static bool flush_if_due(uint64_t now)
{
    if (now < next_flush_ns) {
        if (queue_is_filling(&sampling.queue))
            delivery_drain();
        return true;
    }
    next_flush_ns = now + FLUSH_INTERVAL_NS;
    bool seem_the_same = threads_seem_the_same(now);
    if (holds == 0)
        look_for_threads(now, seem_the_same);
    delivery_flush(false);
    convert_reap(false);

    uint64_t taken = atomic_load(&sampling.taken);
    bool was_idle = taken == taken_at_last_flush;
    taken_at_last_flush = taken;
    bool has_company = !was_idle || (seem_the_same && registry_count(SLOT_REGISTERED) > 0);
    return has_company || !writer_is_alone();
}

uint64_t recording_tick(void)
{
    const struct options *options = &setup->options;
    uint64_t now = read_time(), start_ns = options->since_ns + options->delay_ns;
    uint64_t end_ns = options->duration_ns ? start_ns + options->duration_ns : UINT64_MAX;
    if (holds & (NOT_BEGUN | IN_EXEC | ENDED))
        return now + FLUSH_INTERVAL_NS;
    if (now >= end_ns)
        return 0;
    if ((holds & DELAYED) && now >= start_ns) {
        lift_hold(DELAYED);
        scan_threads();
    }
    if (now >= output_next_rotation())
        rotate();
    warm_up_if_due();

    uint64_t next = earlier(holds & DELAYED ? start_ns : end_ns, output_next_rotation());
    if (holds == 0 && options->wall_ns)
        next = earlier(next, look_at_sleepers(now));
    if (holds == 0 && source_event()->source == SOURCE_TIMER)
        next = earlier(next, churn_tend(now));
    if (holds == 0 && source_event()->source == SOURCE_WRITER)
        next = earlier(next, signal_running_threads(now));
    return flush_if_due(now) ? earlier(next, next_flush_ns) : 0;
}
