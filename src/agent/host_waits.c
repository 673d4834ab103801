#include "agent/host_waits.h"

#include "agent/host_mask.h"
#include "agent/pending_signals.h"
#include "agent/real.h"
#include "os/handler/kernel.h"
#include "os/own_signal.h"
#include "sampler/thread_pause.h"

const sigset_t *masked_wait_begin(struct masked_wait *wait, const sigset_t *set)
{
    wait->has_opened = wait->has_paused = false;
    if (!set || !own_signals())
        return set;
    uint64_t mask = change_signal_mask(SIG_BLOCK, 0), blocked = mask & own_signals();
    if (!(blocked || is_blanket_mask(mask) || signals_kept_unblocked()) ||
        !cpu_is_readable((uintptr_t)set))
        return set;
    /* One of ours that is pending would end the wait at once. */
    if (blocked & ~mask_of(set)) {
        wait->has_paused = true;
        pause_own_thread(PAUSE_FOR_CALL, true);
        discard_own_pending();
    }
    /* A handler is told the mask from before the wait, and would hold the host's signal back. */
    if (is_blanket_mask(mask)) {
        wait->has_opened = true;
        wait->was_open = host_mask_leave_open(own_signals() & ~mask_of(set));
    }
    set_mask(&wait->set, mask_of(set) & ~signals_kept_unblocked());
    return &wait->set;
}

void masked_wait_end(const struct masked_wait *wait)
{
    if (wait->has_opened)
        host_mask_leave_open(wait->was_open);
    if (wait->has_paused)
        pause_own_thread(PAUSE_FOR_CALL, false);
}

/* Bad pointers are for the kernel to refuse. */
static bool may_return_ours(const sigset_t *set)
{
    return own_signals() && cpu_is_readable((uintptr_t)set) && (mask_of(set) & own_signals());
}

static struct timespec what_is_left(struct timespec timeout, uint64_t start_ns)
{
    uint64_t spent_ns = read_clock(CLOCK_MONOTONIC) - start_ns;
    if (timeout.tv_sec > INT32_MAX)
        return timeout;
    return timespec_of(nanoseconds_of(timeout) - least_of(spent_ns, nanoseconds_of(timeout)));
}

int wait_for_hosts_signal(signal_waiter real, const sigset_t *set, siginfo_t *info,
                          const struct timespec *timeout)
{
    if (!may_return_ours(set))
        return real(set, info, timeout);
    uint64_t start_ns = timeout ? read_clock(CLOCK_MONOTONIC) : 0;
    siginfo_t taken;
    int signo = real(set, &taken, timeout);
    while (signo > 0 && discard_if_ours(&taken)) {
        struct timespec left = timeout ? what_is_left(*timeout, start_ns) : (struct timespec){0};
        signo = real(set, &taken, timeout ? &left : NULL);
    }
    if (is_own_signal(signo))
        host_mask_reopen();
    if (signo > 0 && info && !cpu_is_readable((uintptr_t)info))
        return (int)as_libc_result(-EFAULT);
    if (signo > 0 && info)
        *info = taken;
    return signo;
}
