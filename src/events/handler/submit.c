/* Weighing samples and handing them to the writer. */
#include "events/handler/events.h"
#include "os/handler/kernel.h"
#include "os/perf_abi.h"

#include <string.h>
#include <sys/prctl.h>

enum { SURROGATE_LEAD = 0xed };

HOT_DATA struct sampling sampling;

uint64_t claim_up_to(_Atomic uint64_t *counted, uint64_t now)
{
    uint64_t before = atomic_load(counted);
    while (before < now)
        if (atomic_compare_exchange_weak(counted, &before, now))
            return now - before;
    return 0;
}

HOT_IN_WALK uint64_t claim_cpu_time(struct thread_slot *slot, uint64_t cpu_ns)
{
    uint64_t claimed = claim_up_to(&slot->counted_cpu_ns, cpu_ns);
    atomic_fetch_add(&sampling.counted_cpu_ns, claimed);
    return claimed;
}

/* Overflows within one system call share a signal, but each leaves a record in the ring. */
uint64_t claim_events(struct thread_slot *slot)
{
    const uint8_t *ring = atomic_load(&slot->perf_ring);
    if (!ring)
        return 0;
    uint64_t bytes = *(const volatile uint64_t *)(ring + PERF_RING_HEAD_AT);
    return claim_up_to(&slot->counted_overflows, bytes / PERF_BARE_RECORD_SIZE) * sampling.period;
}

HOT_IN_WALK uint64_t read_time(void)
{
    struct timespec now;
    clock_reader read = atomic_load(&sampling.vdso_clock);
    return read && read(CLOCK_MONOTONIC, &now) == 0 ? nanoseconds_of(now)
                                                    : read_clock(CLOCK_MONOTONIC);
}

uint64_t time_off_cpu(uint64_t cpu_ns)
{
    return read_time() - cpu_ns;
}

/* Timers are checked at ticks, and under load a thread can dodge many. Past this, the signal was
 * more likely blocked, and the time does not belong to whatever unblocked it. */
HOT_IN_WALK uint64_t longest_sample_ns(void)
{
    return 2 * sampling.interval_ns + 200 * NS_PER_MS;
}

/* A JVM gives the kernel modified UTF-8, which differs from the first surrogate on. */
static bool starts_with(const char *text, const char *start)
{
    while (*start && *start == *text)
        start++, text++;
    return !*start || (uint8_t)*start == SURROGATE_LEAD;
}

HOT_IN_WALK void prefer_long_name(const struct thread_slot *slot, char name[THREAD_NAME_SIZE])
{
    if (atomic_load(&slot->has_long_name) &&
        (starts_with(slot->name_when_named, name) || starts_with(slot->long_name, name)))
        memcpy(name, slot->long_name, THREAD_NAME_SIZE);
}

HOT_IN_WALK void copy_own_thread_name(const struct thread_slot *slot, char name[THREAD_NAME_SIZE])
{
    kernel_call(SYS_prctl, PR_GET_NAME, (long)name, 0, 0);
    prefer_long_name(slot, name);
}

void wake_writer(void)
{
    if (!atomic_exchange(&sampling.writer_alarm, 1))
        wake_waiters(&sampling.writer_alarm);
}

HOT_IN_WALK void submit_sample(const struct sample_head *head, const struct sigwalk_frame *frames,
                               const struct label *labels)
{
    bool is_taken = head->kind == SIGWALK_SAMPLE_TAKEN;
    if (is_taken) {
        if (atomic_fetch_add(&sampling.taken, 1) + 1 == WARM_UP_SAMPLES)
            wake_writer();
        if (head->stop != SIGWALK_STOP_ROOT)
            atomic_fetch_add(&sampling.truncated, 1);
    }

    size_t frame_bytes = head->frame_count * sizeof *frames;
    size_t label_bytes = head->label_count * sizeof *labels;
    size_t size = sizeof *head + frame_bytes + label_bytes;
    uint8_t *record = queue_reserve(&sampling.queue, size);
    if (!record) {
        atomic_fetch_add(&sampling.dropped, is_taken);
        atomic_fetch_add(&sampling.dropped_weight[head->is_off_cpu], head->weight);
        return;
    }
    memcpy(record, head, sizeof *head);
    memcpy(record + sizeof *head, frames, frame_bytes);
    if (label_bytes)
        memcpy(record + sizeof *head + frame_bytes, labels, label_bytes);
    queue_commit(record, size);
    if (queue_is_filling(&sampling.queue))
        wake_writer();
}

void submit_unsampled(const struct thread_slot *slot, const char name[THREAD_NAME_SIZE],
                      uint64_t weight, bool is_off_cpu)
{
    if (weight == 0)
        return;
    struct sample_head head = {.time_ns = read_time(),
                               .weight = weight,
                               .tid = slot ? slot->thread.tid : 0,
                               .kind = SIGWALK_SAMPLE_UNSAMPLED,
                               .is_off_cpu = is_off_cpu};
    struct sigwalk_frame routine = {0};
    if (slot && slot->routine) {
        walk_native_frame((uintptr_t)slot->routine, &routine);
        routine.flags = SIGWALK_FRAME_INTERRUPTED;
        head.frame_count = 1;
    }
    if (name)
        memcpy(head.thread_name, name, THREAD_NAME_SIZE);
    submit_sample(&head, &routine, NULL);
}
