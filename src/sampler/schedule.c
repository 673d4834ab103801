#include "sampler/schedule.h"

#include "events/accounting.h"
#include "events/source.h"
#include "os/handler/clock.h"
#include "os/handler/kernel.h"
#include "sampler/collected.h"
#include "sampler/recording.h"
#include "sampler/state.h"
#include "writer/host_likeness.h"

/* A scan's cost grows with the number of threads, so it gets one part in so many of a CPU. */
enum { SCAN_SHARE = 200, IDLE_SCAN_SHARE = 20000 };

static struct schedule *const schedule = &sampler.schedule;
static struct events *const events = &sampler.events;

static bool is_sampling(void)
{
    return sampler.recording.holds == 0;
}

static uint64_t samples_taken(void)
{
    return atomic_load(&events->channel->counters->taken);
}

/* Threads that all register, and that all get their signals, need no scan. */
static void look_for_threads(uint64_t now, bool seem_the_same)
{
    struct thread_scan *scan = &sampler.scan;
    if (now < schedule->next_scan_ns ||
        (now < schedule->next_idle_scan_ns && (seem_the_same || !threads_have_changed(scan))))
        return;
    uint64_t start_ns = read_clock(CLOCK_THREAD_CPUTIME_ID);
    if (registry_count(&sampler.threads, SLOT_FOUND) > 0 || threads_have_changed(scan))
        scan_threads(scan);
    accounting_catch_up(events);
    uint64_t cost_ns = read_clock(CLOCK_THREAD_CPUTIME_ID) - start_ns;
    schedule->next_scan_ns = now + SCAN_SHARE * cost_ns;
    schedule->next_idle_scan_ns = now + IDLE_SCAN_SHARE * cost_ns;
}

/* Returns false when the host has no thread left. */
static bool flush_if_due(uint64_t now)
{
    if (now < schedule->next_flush_ns) {
        if (!is_collected() && queue_is_filling(&events->channel->queue))
            delivery_drain(&sampler.delivery);
        return true;
    }
    schedule->next_flush_ns = now + FLUSH_INTERVAL_NS;
    bool seem_the_same = threads_seem_the_same(&sampler.scan, now);
    if (is_sampling())
        look_for_threads(now, seem_the_same);
    if (!is_collected())
        delivery_flush(&sampler.delivery, false);
    if (sampler.output.format)
        convert_reap(sampler.output.converters, false);
    if (!schedule->has_no_capabilities)
        schedule->has_no_capabilities = !follow_host_capabilities();

    uint64_t taken = samples_taken();
    bool was_idle = taken == schedule->taken_at_last_flush;
    schedule->taken_at_last_flush = taken;
    bool host_has_threads =
        !was_idle || (seem_the_same && registry_count(&sampler.threads, SLOT_REGISTERED) > 0);
    return host_has_threads || !writer_is_alone();
}

uint64_t schedule_tick(void)
{
    const struct options *options = &sampler.setup.options;
    uint64_t now = read_time(), start_ns = options->since_ns + options->delay_ns;
    uint64_t end_ns = options->duration_ns ? start_ns + options->duration_ns : UINT64_MAX;
    /* Whoever suspended the recording may have given up waiting for that, and gone on. */
    recording_resume_after_exec();
    if (sampler.recording.holds & (NOT_BEGUN | IN_EXEC | ENDED))
        return now + FLUSH_INTERVAL_NS;
    if (now >= end_ns || collected_has_stopped())
        return 0;
    if ((sampler.recording.holds & DELAYED) && now >= start_ns) {
        recording_lift_hold(DELAYED);
        scan_threads(&sampler.scan);
    }
    if (now >= output_next_rotation(&sampler.output)) {
        if (is_sampling())
            accounting_settle(events);
        delivery_rotate(&sampler.delivery);
    }

    uint64_t next = least_of(sampler.recording.holds & DELAYED ? start_ns : end_ns,
                             output_next_rotation(&sampler.output));
    if (is_sampling())
        next = least_of(next, sources_tick(events, now));
    return flush_if_due(now) ? least_of(next, schedule->next_flush_ns) : 0;
}
