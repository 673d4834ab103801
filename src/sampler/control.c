#include "sampler/control.h"

#include "events/source.h"
#include "os/handler/kernel.h"
#include "os/notes.h"
#include "os/own_signal.h"
#include "os/system.h"
#include "sampler/recording.h"
#include "sampler/schedule.h"
#include "sampler/state.h"
#include "writer/host_likeness.h"

#include <unistd.h>

static struct control *const control = &sampler.control;

void control_lock(void)
{
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    uint64_t mask = block_signals();
    pthread_mutex_lock(&control->lock);
    control->holders_mask = mask;
    control->holders_cancel_state = cancel_state;
}

void control_unlock(void)
{
    uint64_t mask = control->holders_mask;
    int cancel_state = control->holders_cancel_state;
    pthread_mutex_unlock(&control->lock);
    change_signal_mask(SIG_SETMASK, mask);
    pthread_setcancelstate(cancel_state, NULL);
}

bool control_is_running(void)
{
    return atomic_load(&control->is_running) && atomic_load(control->running_pid) == getpid();
}

bool control_mark_running(void)
{
    if (!control->running_pid)
        control->running_pid = map_wiped_on_fork(sizeof(atomic_int));
    if (!control->running_pid)
        return false;
    atomic_store(control->running_pid, getpid());
    atomic_store(&control->is_running, true);
    return true;
}

bool control_needs_writer(void)
{
    return !sampler.setup.options.collector[0] || !sampler.setup.sees_thread_starts ||
           sources_need_thread(&sampler.events);
}

void control_close(bool converts)
{
    atomic_store(&control->is_running, false);
    if (converts)
        output_convert(&sampler.output);
    recording_close();
    notes_clear();
}

/* When its time is up, or the host has no thread left, the writer ends the recording itself. */
static uint64_t tick(void)
{
    uint64_t next_ns = schedule_tick();
    if (next_ns != 0)
        return next_ns;
    /* Whoever holds the lock may be waiting for this thread to do a job. */
    if (pthread_mutex_trylock(&control->lock) != 0)
        return read_clock(CLOCK_MONOTONIC) + NS_PER_MS;
    control_close(recording_end() == 0);
    pthread_mutex_unlock(&control->lock);
    if (writer_is_alone())
        end_as_main_thread_did();
    return 0;
}

int control_start_writer(void)
{
    if (!control_needs_writer())
        return 0;
    /* It opens the file again if the last writer took the descriptor with it. */
    output_encoder(&sampler.output);
    return writer_start(&sampler.writer, (struct writer_duties){tick, sampler.events.channel,
                                                                &sampler.output.descriptor,
                                                                sampler.setup.private_descriptors});
}
