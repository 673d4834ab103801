#include "sampler/recording.h"

#include "events/accounting.h"
#include "events/arming.h"
#include "events/buffers.h"
#include "events/handler/strata.h"
#include "events/source.h"
#include "os/handler/kernel.h"
#include "os/system.h"
#include "sampler/collected.h"
#include "sampler/control.h"
#include "sampler/state.h"

#include <errno.h>

static struct recording *const recording = &sampler.recording;
static struct events *const events = &sampler.events;

static void unmap_buffers(void)
{
    workspaces_unmap(events);
    own_queue_unmap(events->channel);
}

int recording_open(bool is_child, char error[OPTION_ERROR_SIZE])
{
    const struct recording_setup *setup = &sampler.setup;
    const struct options *options = &setup->options;
    recording->holds = NOT_BEGUN | (is_child ? recording->holds & (PAUSED | ENDED) : 0);
    if (options->delay_ns && read_clock(CLOCK_MONOTONIC) < options->since_ns + options->delay_ns)
        recording->holds |= DELAYED;
    recording->counts_start_up =
        (setup->counts_start_up || is_child) && recording->holds == NOT_BEGUN;
    recording->is_forked = is_child;
    atomic_store(&recording->execs, 0);
    sampler.schedule = (struct schedule){0};
    metrics_begin_series(events->channel);
    strata_seed(random_number());
    delivery_begin(&sampler.delivery, setup, events->channel, &sampler.output);

    /* A child goes on with its parent's workspaces. */
    if ((!is_child && !workspaces_map(events, options->depth, options->kernel)) ||
        (!is_collected() && !own_queue_map(events->channel))) {
        workspaces_unmap(events);
        return option_error(error, "there is no memory for the sampler's buffers"), -ENOMEM;
    }
    int result = is_collected() ? 0 : output_open(&sampler.output, setup, is_child, error);
    if (result != 0)
        unmap_buffers();
    return result;
}

static void release_found_thread(struct thread_slot *slot, void *unused)
{
    (void)unused;
    if (slot->state != SLOT_REGISTERED)
        arming_release(events, slot);
}

void recording_close(void)
{
    buffers_refuse_changes(events);
    bool is_quiet = buffers_quiesce(events, 60000) && !atomic_load(&events->changers);
    arming_stop(events);
    registry_visit(&sampler.threads, release_found_thread, NULL);
    output_close(&sampler.output);
    ledger_clear(&sampler.delivery.ledger);
    remote_end(&sampler.remote, 0);
    arena_disconnect(&sampler.remote.client);
    /* A handler that a debugger holds may yet use them. */
    if (is_quiet)
        unmap_buffers();
}

/* Returns how much of the process's CPU clock the stream accounts for. */
static uint64_t add_hold(enum hold hold)
{
    bool was_sampling = recording->holds == 0;
    recording->holds |= hold;
    if (hold != PAUSED)
        buffers_refuse_changes(events);
    if (!was_sampling)
        return read_clock(CLOCK_PROCESS_CPUTIME_ID);
    buffers_quiesce(events, 1000);
    if (!is_collected())
        delivery_drain(&sampler.delivery);
    uint64_t counted_ns = accounting_settle(events);
    if (hold != ENDED)
        arming_stop(events);
    return counted_ns;
}

/* A failed exec has given the last channel back, so it needs a new one too. */
static bool begin_stream(uint64_t cpu_ns, bool counts_start_up)
{
    if (is_collected()) {
        struct collector_link *link = events->channel->link;
        return (link && atomic_load(&link->arena)) ||
               collected_open_channel(recording->is_forked, cpu_ns, counts_start_up);
    }
    struct encoder *encoder = output_encoder(&sampler.output);
    if (counts_start_up && encoder)
        encoder_image(encoder)->start_up_ns = cpu_ns;
    return true;
}

void recording_lift_hold(enum hold hold)
{
    if (!(recording->holds & hold) || (recording->holds &= ~(unsigned)hold) != 0)
        return;
    /* The time of a failed exec still belongs to the profile. */
    uint64_t cpu_ns = hold == IN_EXEC && recording->exec_interrupted_sampling
                          ? atomic_load(&events->counted_cpu_ns)
                          : accounting_begin(events);
    if (!begin_stream(cpu_ns, recording->counts_start_up && events->cpu_source)) {
        recording->holds = ENDED;
        return;
    }
    recording->counts_start_up = false;
    uint64_t now = read_clock(CLOCK_MONOTONIC);
    sampler.schedule.next_flush_ns = now + FLUSH_INTERVAL_NS;
    sources_start_ticking(events, now);
    arming_start(events);
    channel_declare_metrics(events->channel);
    atomic_store(&events->takes_changes, true);
    atomic_store(&events->is_active, true);
}

static void tell_collector_of_pause(bool is_paused)
{
    struct collector_link *link = events->channel->link;
    if (link && atomic_load(&link->arena))
        atomic_store(&link->header->is_paused, is_paused);
}

static int end_stream(uint64_t cpu_ns_at_exec)
{
    if (!is_collected())
        return delivery_end_stream(&sampler.delivery, cpu_ns_at_exec);
    remote_end(&sampler.remote, cpu_ns_at_exec);
    return 0;
}

int recording_pause(void)
{
    add_hold(PAUSED);
    tell_collector_of_pause(true);
    return 0;
}

int recording_resume(void)
{
    recording_lift_hold(PAUSED);
    tell_collector_of_pause(false);
    if (writer_is_caller(&sampler.writer))
        scan_threads(&sampler.scan);
    return 0;
}

int recording_flush(void)
{
    if (recording->holds & ENDED)
        return 0;
    return is_collected() ? remote_flush(&sampler.remote, HOST_PATIENCE_NS)
                          : delivery_flush(&sampler.delivery, true);
}

int recording_suspend_for_exec(void)
{
    if (recording->holds & ENDED)
        return -EALREADY;
    if (!(recording->holds & IN_EXEC))
        recording->exec_interrupted_sampling = recording->holds == 0;
    int result = end_stream(add_hold(IN_EXEC));
    convert_reap(sampler.output.converters, true);
    return result;
}

int recording_resume_after_exec(void)
{
    if (atomic_load(&recording->execs) == 0)
        recording_lift_hold(IN_EXEC);
    return 0;
}

int recording_end(void)
{
    if (recording->holds & ENDED)
        return -EALREADY;
    add_hold(ENDED);
    return end_stream(0);
}
