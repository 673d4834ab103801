/* Starting and stopping. */
#include "sampler/sampler.h"

#include "capture/format.h"
#include "events/source.h"
#include "options/file_name.h"
#include "os/handler/kernel.h"
#include "os/notes.h"
#include "os/system.h"
#include "sampler/calls.h"
#include "sampler/control.h"
#include "sampler/handler/signal_entry.h"
#include "sampler/last_error.h"
#include "sampler/process_life.h"
#include "sampler/recording.h"
#include "sampler/state.h"
#include "sampler/thread_life.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

bool sampler_is_running(void)
{
    return control_is_running();
}

const struct options *sampler_options(void)
{
    return &sampler.setup.options;
}

bool sampler_caller_is_writer(void)
{
    return writer_is_caller(&sampler.writer);
}

static int begin_job(void)
{
    recording_lift_hold(NOT_BEGUN);
    if (sampler.recording.holds & ENDED)
        return -ECONNREFUSED;
    if (sampler_caller_is_writer() && threads_have_changed(&sampler.scan))
        scan_threads(&sampler.scan);
    return 0;
}

static void show_own_time_if_hooked(const struct options *options, struct hidden_code code)
{
    struct events *events = &sampler.events;
    bool is_hooked = options->nativemem_bytes || options->nativelock_ns || options->alloc_bytes ||
                     options->lock_ns;
    events->own_code_start = code.start;
    events->own_code_size = is_hooked && events->source_count ? code.end - code.start : 0;
    if (events->own_code_size)
        events->own_code_leaf = sampler_named_leaf(CAPTURE_OWN_TIME);
}

static int start_locked(const struct recording_setup *wanted, char error[OPTION_ERROR_SIZE])
{
    if (control_is_running())
        return option_error(error, "a recording is already running in this process"), -EALREADY;
    /* A writer whose time was up may not have gone yet. */
    writer_stop(&sampler.writer);

    sampler.setup = *wanted;
    struct options *options = &sampler.setup.options;
    if (options->file[0] && !pattern_make_absolute(options->file))
        return option_error(error, "the capture's path is too long"), -ENAMETOOLONG;
    if (!options->since_ns)
        options->since_ns = read_clock(CLOCK_MONOTONIC);
    if (!options->append)
        options->owner = (uint64_t)getpid();
    if (options->reads == READS_PROBE)
        walk_forbid_kernel_copy();

    int result = sources_prepare(&sampler.events, options, sampler_signal_handler, error);
    if (result != 0)
        return result;
    show_own_time_if_hooked(options, sampler.setup.hidden);
    atomic_store(&sampler.signal,
                 sampler.events.source_count ? sampler.events.sources[0].signal : 0);
    if ((result = recording_open(false, error)) != 0)
        return result;
    if ((result = control_start_writer()) != 0) {
        option_error(error, "cannot start the writer thread: %s", strerror(-result));
        recording_close();
        return result;
    }
    result = control_mark_running() ? writer_run(&sampler.writer, begin_job, FOREVER) : -ENOMEM;
    if (result != 0) {
        option_error(error, "cannot start to record: %s", strerror(-result));
        writer_stop(&sampler.writer);
        control_close(false);
    }
    return result;
}

int sampler_start(const struct recording_setup *wanted, char error[OPTION_ERROR_SIZE])
{
    if (sampler_caller_is_writer())
        return option_error(error, "the sample callback cannot start a recording"), -EDEADLK;
    watch_process();
    if (!control_is_running())
        thread_life_register();
    control_lock();
    int result = start_locked(wanted, error);
    control_unlock();
    return result;
}

static int run_locked(int (*job)(void))
{
    if (sampler_caller_is_writer())
        return remember_error(-EDEADLK, NULL);
    control_lock();
    int result = control_is_running() ? writer_run(&sampler.writer, job, FOREVER) : -ESRCH;
    control_unlock();
    return remember_error(result, NULL);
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
    if (sampler_caller_is_writer())
        return remember_error(-EDEADLK, NULL);
    control_lock();
    int result = -ESRCH;
    if (control_is_running()) {
        result = writer_run(&sampler.writer, recording_end, FOREVER);
        writer_stop(&sampler.writer);
        control_close(result == 0);
    }
    control_unlock();
    return remember_error(result == -EALREADY ? 0 : result, NULL);
}

bool sampler_name_thread(int32_t tid, const char *name)
{
    uint64_t mask = registry_lock(&sampler.threads);
    struct thread_slot *slot = registry_find(&sampler.threads, tid);
    if (slot) {
        atomic_store(&slot->has_long_name, false);
        atomic_store(&slot->is_named_by_plugin, false);
        char current[THREAD_NAME_SIZE] = "";
        (tid == current_tid() ? copy_own_thread_name : read_thread_name)(slot, current);
        memcpy(slot->name_when_named, current, KERNEL_NAME_SIZE);
        snprintf(slot->long_name, sizeof slot->long_name, "%s", name);
        atomic_store(&slot->has_long_name, true);
    }
    registry_unlock(&sampler.threads, mask);
    return slot != NULL;
}

void sampler_note(const char *text)
{
    notes_add("%s", text);
}

void sampler_set_hook(void (*hook)(const void *ucontext, int32_t tid))
{
    atomic_store(&sampler.events.hook, hook);
}
