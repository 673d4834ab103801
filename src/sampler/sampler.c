/* Starting and stopping. */
#include "sampler/sampler.h"

#include "events/source.h"
#include "options/file_name.h"
#include "os/handler/kernel.h"
#include "os/notes.h"
#include "os/own_signal.h"
#include "os/system.h"
#include "sampler/control.h"
#include "sampler/recording.h"
#include "threads/own_thread.h"
#include "threads/registry.h"
#include "threads/thread_scan.h"
#include "writer/descriptor.h"
#include "writer/output.h"
#include "writer/writer.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    uint64_t mask;
    int cancel_state;
} holder;

static struct sampler_setup setup;
static atomic_int running_pid;

void control_lock(void)
{
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    uint64_t mask = block_signals();
    pthread_mutex_lock(&lock);
    holder.mask = mask;
    holder.cancel_state = cancel_state;
}

void control_unlock(void)
{
    uint64_t mask = holder.mask;
    int cancel_state = holder.cancel_state;
    pthread_mutex_unlock(&lock);
    change_signal_mask(SIG_SETMASK, mask);
    pthread_setcancelstate(cancel_state, NULL);
}

bool sampler_is_running(void)
{
    return atomic_load(&running_pid) == getpid();
}

static void close_recording(bool converts)
{
    atomic_store(&running_pid, 0);
    if (converts)
        output_convert();
    recording_close();
    notes_clear();
}

/* When its time is up, or the host has no thread left, the writer ends the recording itself. */
static uint64_t tick(void)
{
    uint64_t next_ns = recording_tick();
    if (next_ns != 0)
        return next_ns;
    /* Whoever holds the lock may be waiting for this thread to do a job. */
    if (pthread_mutex_trylock(&lock) != 0)
        return read_clock(CLOCK_MONOTONIC) + NS_PER_MS;
    close_recording(recording_end() == 0);
    pthread_mutex_unlock(&lock);
    return 0;
}

int control_start_writer(void)
{
    /* It opens the file again if the last writer took the descriptor with it. */
    output_encoder();
    return writer_start((struct writer_duties){tick, setup.private_descriptors});
}

static int begin_job(void)
{
    recording_begin();
    if (threads_have_changed())
        scan_threads();
    return 0;
}

static int start_locked(const struct sampler_setup *wanted, char error[OPTION_ERROR_SIZE])
{
    if (sampler_is_running())
        return option_error(error, "a recording is already running in this process"), -EALREADY;
    /* A writer whose time was up may not have gone yet. */
    writer_stop();

    setup = *wanted;
    struct options *options = &setup.options;
    if (!options_check(options, error))
        return -EINVAL;
    if (options->file[0] && !pattern_make_absolute(options->file))
        return option_error(error, "the capture's path is too long"), -ENAMETOOLONG;
    if (!options->since_ns)
        options->since_ns = read_clock(CLOCK_MONOTONIC);
    if (!options->append)
        options->owner = (uint64_t)getpid();
    if (options->reads == READS_PROBE)
        walk_forbid_kernel_copy();

    int result = source_prepare(options, error);
    if (result == 0)
        result = recording_open(&setup, false, error);
    if (result != 0)
        return result;
    if ((result = control_start_writer()) != 0) {
        option_error(error, "cannot start the writer thread: %s", strerror(-result));
        recording_close();
        return result;
    }
    atomic_store(&running_pid, getpid());
    return writer_run(begin_job, FOREVER);
}

int sampler_start(const struct sampler_setup *wanted, char error[OPTION_ERROR_SIZE])
{
    if (writer_is_caller())
        return option_error(error, "the sample callback cannot start a recording"), -EDEADLK;
    watch_process();
    if (!sampler_is_running())
        own_thread_register();
    control_lock();
    int result = start_locked(wanted, error);
    control_unlock();
    return result;
}

void control_after_fork(void)
{
    char error[OPTION_ERROR_SIZE];
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    atomic_store(&sampling.is_active, false);
    atomic_store(&sampling.workspaces_taken, 0);
    if (!atomic_exchange(&running_pid, 0))
        return;
    own_thread_register();
    control_lock();
    if (recording_open(&setup, true, error) == 0) {
        /* With no writer, as under a limit on processes, the queue is drained at the end. */
        recording_begin();
        control_start_writer();
        atomic_store(&running_pid, getpid());
    }
    control_unlock();
}

static int run_locked(int (*job)(void))
{
    if (writer_is_caller())
        return -EDEADLK;
    control_lock();
    int result = sampler_is_running() ? writer_run(job, FOREVER) : -ESRCH;
    control_unlock();
    return result;
}

int sigwalk_pause(void)
{
    return run_locked(recording_pause);
}

int sigwalk_resume(void)
{
    return run_locked(recording_resume);
}

int sigwalk_flush(void)
{
    return run_locked(recording_flush);
}

int sigwalk_stop(void)
{
    if (writer_is_caller())
        return -EDEADLK;
    control_lock();
    int result = -ESRCH;
    if (sampler_is_running()) {
        result = writer_run(recording_end, FOREVER);
        writer_stop();
        close_recording(result == 0);
    }
    control_unlock();
    return result == -EALREADY ? 0 : result;
}

bool sampler_name_thread(int32_t tid, const char *name)
{
    uint64_t mask = registry_lock();
    struct thread_slot *slot = registry_find(tid);
    if (slot) {
        atomic_store(&slot->has_long_name, false);
        char current[THREAD_NAME_SIZE] = "";
        (tid == current_tid() ? copy_own_thread_name : read_thread_name)(slot, current);
        memcpy(slot->name_when_named, current, KERNEL_NAME_SIZE);
        snprintf(slot->long_name, sizeof slot->long_name, "%s", name);
        atomic_store(&slot->has_long_name, true);
    }
    registry_unlock(mask);
    return slot != NULL;
}

void sampler_note(const char *text)
{
    notes_add("%s", text);
}

void sampler_set_hook(void (*hook)(const void *ucontext, int32_t tid))
{
    atomic_store(&sampling.hook, hook);
}
