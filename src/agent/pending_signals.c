#include "agent/pending_signals.h"

#include "os/handler/kernel.h"
#include "os/own_signal.h"
#include "os/system.h"
#include "sampler/state.h"
#include "sampler/thread_pause.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

/* Past this many of the host's signals, the rest stay queued, and so move ahead. */
enum { MAX_REQUEUED = 8192 };

uint64_t pending_signals(void)
{
    uint64_t pending = 0;
    kernel_call(SYS_rt_sigpending, (long)&pending, sizeof pending, 0, 0);
    return pending;
}

bool discard_if_ours(const siginfo_t *info)
{
    return is_own_signal(info->si_signo) && events_discard_signal(&sampler.events, info);
}

static bool dequeue_hosts(uint64_t signals, siginfo_t *info)
{
    struct timespec now = {0};
    while (kernel_call(SYS_rt_sigtimedwait, (long)&signals, (long)info, (long)&now, 8) > 0)
        if (!discard_if_ours(info))
            return true;
    return false;
}

/* The kernel keeps the sender's details only if the caller names itself. Named so, by its thread's
 * id, rt_sigqueueinfo still signals the whole process. */
static void requeue(const siginfo_t *info)
{
    if (info->si_code == SI_TKILL)
        kernel_call(SYS_rt_tgsigqueueinfo, getpid(), current_tid(), info->si_signo, (long)info);
    else
        kernel_call(SYS_rt_sigqueueinfo, current_tid(), info->si_signo, (long)info, 0);
}

/* A signal can only be added at the tail, so all the others come out first. */
static void requeue_from(const siginfo_t *first, uint64_t signals)
{
    int saved_errno = errno;
    siginfo_t *others = map_memory(MAX_REQUEUED * sizeof *others);
    size_t count = 0;
    while (others && count < MAX_REQUEUED && dequeue_hosts(signals, &others[count]))
        count++;
    requeue(first);
    for (size_t i = 0; i < count; i++)
        requeue(&others[i]);
    if (others)
        munmap(others, MAX_REQUEUED * sizeof *others);
    errno = saved_errno;
}

void discard_own_pending(void)
{
    siginfo_t first = {0};
    uint64_t signals = pending_signals() & own_signals();
    if (signals && dequeue_hosts(signals, &first))
        requeue_from(&first, signals);
}

void put_signal_back(const siginfo_t *info)
{
    requeue_from(info, signal_bit(info->si_signo));
}

long read_hosts_pending(sigset_t *set, size_t size)
{
    long result = kernel_call(SYS_rt_sigpending, (long)set, (long)size, 0, 0);
    if (result != 0 || size != sizeof(uint64_t) || !(mask_of(set) & own_signals()))
        return result;
    pause_own_thread(PAUSE_FOR_CALL, true);
    discard_own_pending();
    set_mask(set, pending_signals());
    pause_own_thread(PAUSE_FOR_CALL, false);
    return 0;
}
