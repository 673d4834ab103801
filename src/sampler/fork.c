#include "sampler/fork.h"

#include "events/buffers.h"
#include "sampler/control.h"
#include "sampler/recording.h"
#include "sampler/state.h"
#include "sampler/thread_life.h"
#include "sampler/writer_pause.h"
#include "threads/own_thread.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* Present in a host with LeakSanitizer, whose child would warn of the parent's writer. */
extern void __lsan_do_leak_check(void) __attribute__((weak, visibility("default")));

static struct fork_in_progress *const forking = &sampler.fork;

static void before_fork(void)
{
    struct arena_client *client = &sampler.remote.client;
    if (control_is_running() && client->is_connected)
        atomic_fetch_add(&client->arena->newcomers, 1);
    if (!control_is_running() || !descriptor_is_private(&sampler.output.descriptor))
        return;
    int saved_errno = errno;
    if (__lsan_do_leak_check && writer_pause_begin()) {
        forking->has_paused_writer = true;
        atomic_store(&forking->thread, (uintptr_t)pthread_self());
    } else if (!can_open_capture()) {
        control_lock();
        forking->has_paused_writer = false;
        forking->capture = copy_writers_descriptor();
        atomic_store(&forking->thread, (uintptr_t)pthread_self());
    }
    errno = saved_errno;
}

static bool holds_control_lock(void)
{
    return atomic_load(&forking->thread) == (uintptr_t)pthread_self();
}

static void after_fork_in_parent(void)
{
    if (!holds_control_lock())
        return;
    int saved_errno = errno;
    atomic_store(&forking->thread, 0);
    if (forking->has_paused_writer) {
        writer_pause_end();
    } else {
        close(forking->capture);
        control_unlock();
    }
    errno = saved_errno;
}

/* The other threads are gone, and may have been in the middle of anything. */
static void reset_state(struct thread_slot *own)
{
    struct events *events = &sampler.events;
    writer_after_fork(&sampler.writer);
    if (holds_control_lock()) {
        if (!forking->has_paused_writer)
            descriptor_lost(&sampler.output.descriptor, forking->capture);
        control_unlock();
    }
    sampler.fork = (struct fork_in_progress){0};
    sampler.control.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    atomic_store(&sampler.control.is_running, false);
    sampler.thread_life = (struct thread_life){.main_tid = getpid()};
    for (size_t i = 0; i < MAX_CONVERTERS; i++)
        if (atomic_load(&sampler.output.converters[i].supervisor))
            atomic_store(&sampler.output.converters[i].supervisor, 0);
    if (sampler.remote.link)
        atomic_store(&sampler.remote.link->arena, NULL); /* before Linux 4.14 it is not wiped */

    atomic_store(&events->is_active, false);
    atomic_store(&events->takes_changes, false);
    atomic_store(&events->changers, 0);
    atomic_store(&events->workspaces.taken, 0);
    events->arms_new_threads = false;
    events->churn = (struct churn){0};
    own_queue_unmap(events->channel);

    registry_after_fork(&sampler.threads, own);
    label_sets_keep_only((uintptr_t)pthread_self());
}

static void start_own_recording(bool is_in_wrapper)
{
    char error[OPTION_ERROR_SIZE];
    thread_life_register();
    control_lock();
    if (recording_open(true, error) == 0) {
        /* With no writer, as under a limit on processes, the queue is drained at the end. */
        recording_lift_hold(NOT_BEGUN);
        forking->owes_writer = is_in_wrapper;
        if (!is_in_wrapper)
            control_start_writer();
        control_mark_running();
    }
    arena_settle_in(&sampler.remote.client);
    control_unlock();
}

static void after_fork_in_child(void)
{
    int saved_errno = errno;
    bool was_running = atomic_load(&sampler.control.is_running);
    struct thread_slot *own = own_thread_slot();
    reset_state(own);
    if (own)
        thread_life_reenter(own);
    if (was_running)
        start_own_recording(own && own->is_in_fork_wrapper);
    errno = saved_errno;
}

pid_t fork_with_late_writer(pid_t (*real_fork)(void))
{
    struct thread_slot *own = own_thread_slot();
    if (own)
        own->is_in_fork_wrapper = true;
    pid_t pid = real_fork();
    int saved_errno = errno;
    if (own)
        own->is_in_fork_wrapper = false;
    if (pid < 0 && control_is_running())
        arena_settle_in(&sampler.remote.client);
    if (pid == 0 && forking->owes_writer) {
        control_lock();
        forking->owes_writer = false;
        if (control_is_running())
            control_start_writer();
        control_unlock();
    }
    errno = saved_errno;
    return pid;
}

void follow_forks(void)
{
    /* An allocator installs its own fork handlers at its first use. In the child they must run
     * before ours, which creates a thread. */
    void *volatile block = malloc(1);
    free(block);
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}
