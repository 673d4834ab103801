#include "sampler/recording.h"

#include "events/accounting.h"
#include "events/arming.h"
#include "events/buffers.h"
#include "events/source.h"
#include "os/handler/kernel.h"
#include "sampler/state.h"

#include <errno.h>

static struct recording *const recording = &sampler.recording;
static struct events *const events = &sampler.events;

int recording_open(bool is_child, char error[OPTION_ERROR_SIZE])
{
    const struct recording_setup *setup = &sampler.setup;
    const struct options *options = &setup->options;
    recording->holds = NOT_BEGUN | (is_child ? recording->holds & (PAUSED | ENDED) : 0);
    if (read_clock(CLOCK_MONOTONIC) < options->since_ns + options->delay_ns)
        recording->holds |= DELAYED;
    recording->counts_start_up =
        (setup->counts_start_up || is_child) && recording->holds == NOT_BEGUN;
    sampler.schedule = (struct schedule){0};
    delivery_begin(&sampler.delivery, setup, events->channel, &sampler.output);

    if (!buffers_map(events, options->depth))
        return option_error(error, "there is no memory for the sampler's buffers"), -ENOMEM;
    int result = output_open(&sampler.output, setup, is_child, error);
    if (result != 0)
        buffers_unmap(events);
    return result;
}

static void release_found_thread(struct thread_slot *slot, void *unused)
{
    (void)unused;
    if (slot->state == SLOT_FOUND)
        arming_release(events, slot);
}

void recording_close(void)
{
    bool is_quiet = buffers_quiesce(events, 60000);
    arming_stop(events);
    registry_visit(&sampler.threads, release_found_thread, NULL);
    output_close(&sampler.output);
    /* A handler that a debugger holds may yet use them. */
    if (is_quiet)
        buffers_unmap(events);
}

/* Returns how much of the process's CPU clock the stream accounts for. */
static uint64_t add_hold(enum hold hold)
{
    bool was_sampling = recording->holds == 0;
    recording->holds |= hold;
    if (!was_sampling)
        return read_clock(CLOCK_PROCESS_CPUTIME_ID);
    buffers_quiesce(events, 1000);
    delivery_drain(&sampler.delivery);
    uint64_t counted_ns = accounting_settle(events);
    if (hold != ENDED)
        arming_stop(events);
    return counted_ns;
}

void recording_lift_hold(enum hold hold)
{
    if (!(recording->holds & hold) || (recording->holds &= ~(unsigned)hold) != 0)
        return;
    uint64_t cpu_ns = accounting_begin(events);
    struct encoder *encoder = output_encoder(&sampler.output);
    if (recording->counts_start_up && encoder && events->cpu_source)
        encoder_image(encoder)->start_up_ns = cpu_ns;
    recording->counts_start_up = false;
    uint64_t now = read_clock(CLOCK_MONOTONIC);
    sampler.schedule.next_flush_ns = now + FLUSH_INTERVAL_NS;
    sources_start_ticking(events, now);
    arming_start(events);
    atomic_store(&events->is_active, true);
}

int recording_pause(void)
{
    add_hold(PAUSED);
    return 0;
}

int recording_resume(void)
{
    recording_lift_hold(PAUSED);
    scan_threads(&sampler.scan);
    return 0;
}

int recording_flush(void)
{
    return recording->holds & ENDED ? 0 : delivery_flush(&sampler.delivery, true);
}

int recording_suspend_for_exec(void)
{
    if (recording->holds & ENDED)
        return -EALREADY;
    int result = delivery_end_stream(&sampler.delivery, add_hold(IN_EXEC));
    convert_reap(&sampler.output.converter, true);
    return result;
}

int recording_resume_after_exec(void)
{
    /* The time between the attempts of a search along PATH still belongs to the profile. */
    uint64_t counted_ns = atomic_load(&events->counted_cpu_ns);
    bool was_sampling = recording->holds == IN_EXEC;
    recording_lift_hold(IN_EXEC);
    if (was_sampling)
        atomic_store(&events->counted_cpu_ns, counted_ns);
    return 0;
}

int recording_end(void)
{
    if (recording->holds & ENDED)
        return -EALREADY;
    add_hold(ENDED);
    return delivery_end_stream(&sampler.delivery, 0);
}
