/* The event `cpu`: a timer on each thread's CPU clock. */
#include "events/arming.h"
#include "events/handler/triggers.h"
#include "events/handler/weigh.h"
#include "events/source.h"
#include "os/handler/kernel.h"
#include "os/notes.h"

/* On most systems, the kernel looks at a CPU timer no more often than this. */
#define USUAL_TICK_NS (4 * NS_PER_MS)

static int note_if_below_tick(struct source *source, char error[OPTION_ERROR_SIZE])
{
    (void)error;
    struct timespec tick;
    if (clock_getres(CLOCK_MONOTONIC_COARSE, &tick) == 0 &&
        source->period + source->period / 100 < nanoseconds_of(tick))
        notes_add("this kernel checks CPU timers every %u ms, so samples come no faster; weights "
                  "are still right. For a shorter interval use the event task-clock",
                  (unsigned)((nanoseconds_of(tick) + NS_PER_MS / 2) / NS_PER_MS));
    return 0;
}

static uint64_t follow_churn(struct events *events, struct source *source, uint64_t now_ns)
{
    (void)source;
    bool is_high = churn_measure(&events->churn, now_ns);
    arming_defer(events, is_high);
    return is_high ? now_ns + USUAL_TICK_NS : UINT64_MAX;
}

const struct source_type cpu_timer_source = {
    .prepare = note_if_below_tick,
    .arm = timer_arm,
    .disarm = timer_disarm,
    .silence = timer_silence,
    .arming_failure = "some threads have no timer, and their time is shown as [unsampled]: raise "
                      "RLIMIT_SIGPENDING (`ulimit -i`)",
    .start_counting = start_cpu_time,
    .weigh = weigh_cpu_time,
    .claim_rest = claim_cpu_time,
    .tick = follow_churn,
};
