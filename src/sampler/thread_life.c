#include "sampler/thread_life.h"

#include "events/accounting.h"
#include "events/arming.h"
#include "os/handler/kernel.h"
#include "os/own_signal.h"
#include "os/system.h"
#include "sampler/control.h"
#include "sampler/state.h"
#include "threads/own_thread.h"

#include <errno.h>

static struct thread_life *const life = &sampler.thread_life;
static struct registry *const threads = &sampler.threads;

/* Once the main thread has ended, the process must end with the host's last thread. It cannot be
 * the writer that runs the exit handlers: the host's descriptors are not in its table. */
static void park_writer_if_last(void)
{
    if (!atomic_load(&life->main_has_ended) || registry_count(threads, SLOT_REGISTERED) > 0)
        return;
    control_lock();
    if (control_is_running() && descriptor_is_private(&sampler.output.descriptor)) {
        /* Set before the count is read again: a thread that starts now sees one or is seen. */
        atomic_store(&life->writer_is_parked, true);
        if (registry_count(threads, SLOT_REGISTERED) == 0)
            writer_stop(&sampler.writer);
        else
            atomic_store(&life->writer_is_parked, false);
    }
    control_unlock();
}

static void unpark_writer(void)
{
    if (!atomic_load(&life->writer_is_parked))
        return;
    control_lock();
    if (atomic_exchange(&life->writer_is_parked, false) && control_is_running())
        control_start_writer();
    control_unlock();
}

static void end_thread(void *argument)
{
    struct thread_slot *slot = argument;
    /* A child made by a raw system call has its parent's slots, and perhaps a lock that is held,
     * but its timers are its own. */
    if (slot->thread.tid != current_tid())
        return;
    int saved_errno = errno, cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    uint64_t mask = registry_lock(threads);
    bool is_main = slot->thread.tid == life->main_tid;
    accounting_settle_own_thread(&sampler.events, slot);
    remove_signal_stack(slot);
    arming_release(&sampler.events, slot);
    registry_unlock(threads, mask);
    if (is_main)
        atomic_store(&life->main_has_ended, true);
    park_writer_if_last();
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
}

/* With the registry's lock held. */
static int enter(struct thread_slot *slot, int32_t tid, uint64_t counted_cpu_ns)
{
    slot->thread.tid = tid;
    atomic_store(&slot->pthread, (uintptr_t)pthread_self());
    struct thread_slot *found = registry_find(threads, tid);
    if (found)
        arming_release(&sampler.events, found);
    return arming_enter(&sampler.events, slot, SLOT_REGISTERED, counted_cpu_ns);
}

struct thread_slot *thread_life_reserve(void)
{
    sampler_init();
    return own_thread_watch_ends(end_thread) ? registry_reserve(threads) : NULL;
}

void thread_life_cancel(struct thread_slot *slot)
{
    uint64_t mask = registry_lock(threads);
    registry_release(threads, slot);
    registry_unlock(threads, mask);
}

void thread_life_begin(struct thread_slot *slot)
{
    bool can_see_end = own_thread_bind(slot);
    if (can_see_end) {
        estimate_own_stack(slot);
        install_signal_stack(slot);
    }
    int32_t tid = tid_from_libc();
    uint64_t mask = registry_lock(threads);
    if (can_see_end)
        enter(slot, tid ? tid : current_tid(), 0);
    else
        registry_release(threads, slot);
    registry_unlock(threads, mask_sparing_own_signals(mask));
    unpark_writer();
}

int thread_life_register(void)
{
    if (own_thread_slot())
        return 0;
    struct thread_slot *slot = thread_life_reserve();
    if (!slot)
        return -EAGAIN;
    struct walk_hints stack = {0};
    walk_find_own_stack(&stack);

    uint64_t mask = registry_lock(threads);
    slot->thread = stack;
    if (!has_signal_stack())
        install_signal_stack(slot);
    int result = enter(slot, current_tid(), read_clock(CLOCK_THREAD_CPUTIME_ID));
    registry_unlock(threads, mask);
    own_thread_bind(slot); /* not under the lock, as it may call malloc */
    unpark_writer();
    return result;
}

void thread_life_reenter(struct thread_slot *slot)
{
    uint64_t mask = registry_lock(threads);
    enter(slot, current_tid(), 0);
    registry_unlock(threads, mask);
}
