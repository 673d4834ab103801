#include "sampler/control.h"

#include "os/handler/kernel.h"
#include "os/notes.h"
#include "os/own_signal.h"
#include "sampler/recording.h"
#include "sampler/schedule.h"
#include "sampler/state.h"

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
    return atomic_load(&control->running_pid) == getpid();
}

void control_close(bool converts)
{
    atomic_store(&control->running_pid, 0);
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
    return 0;
}

int control_start_writer(void)
{
    /* It opens the file again if the last writer took the descriptor with it. */
    output_encoder(&sampler.output);
    return writer_start(&sampler.writer, (struct writer_duties){tick, sampler.events.channel,
                                                                &sampler.output.descriptor,
                                                                sampler.setup.private_descriptors});
}
