#include "agent/host_mask.h"

#include "agent/pending_signals.h"
#include "os/handler/host_action.h"
#include "os/handler/kernel.h"
#include "os/notes.h"
#include "os/own_signal.h"
#include "sampler/thread_pause.h"
#include "threads/own_thread.h"

#include <errno.h>
#include <ucontext.h>

enum { MAX_SIGNALFDS = 16 };

/* Reads cannot be filtered, so a signalfd for all signals lacks ours until the host is really sent
 * one. A mask of 0 marks a free entry. */
static struct {
    atomic_int fd;
    _Atomic uint64_t mask;
} narrowed[MAX_SIGNALFDS];

/* Those of our signals that some signalfd can read. */
static _Atomic uint64_t readable;

static long set_signalfd(int fd, uint64_t mask, int flags)
{
    return kernel_call(SYS_signalfd4, fd, (long)&mask, sizeof mask, flags);
}

/* The kernel refuses if the descriptor has since become anything but a signalfd. */
static void widen_signalfds(void)
{
    for (size_t i = 0; i < MAX_SIGNALFDS; i++) {
        uint64_t mask = atomic_exchange(&narrowed[i].mask, 0);
        if (mask && set_signalfd(narrowed[i].fd, mask, 0) >= 0)
            atomic_fetch_or(&readable, mask & own_signals());
    }
}

/* A mask of 0 only forgets the descriptor. */
static void remember_signalfd(int fd, uint64_t mask)
{
    for (size_t i = 0; i < MAX_SIGNALFDS; i++)
        if (narrowed[i].fd == fd)
            narrowed[i].mask = 0;
    for (size_t i = 0; mask && i < MAX_SIGNALFDS; i++) {
        if (atomic_compare_exchange_strong(&narrowed[i].mask, &(uint64_t){0}, mask)) {
            narrowed[i].fd = fd;
            return;
        }
    }
}

/* While the host blocks our signal's number to read its own, none of ours may join the queue. */
static void pause_for_mask(void)
{
    pause_own_thread(PAUSE_FOR_MASK, true);
    discard_own_pending();
}

long open_signalfd(int fd, uint64_t mask, int flags)
{
    uint64_t blocked = change_signal_mask(SIG_BLOCK, 0) & own_signals();
    uint64_t passed = mask_sparing_own_signals(mask) | (mask & (blocked | readable));
    long result = set_signalfd(fd, passed, flags);
    if (result < 0)
        return result;
    remember_signalfd((int)result, passed == mask ? 0 : mask);
    atomic_fetch_or(&readable, passed & own_signals());
    if (passed & blocked)
        pause_for_mask();
    return result;
}

static uint64_t open_signals(void)
{
    const struct thread_slot *slot = own_thread_slot();
    return slot ? slot->open_signals : 0;
}

static uint64_t with_gap_closed(uint64_t kernel_mask, uint64_t open)
{
    return is_blanket_mask(kernel_mask) ? kernel_mask | (own_signals() & ~open) : kernel_mask;
}

uint64_t host_mask_from(uint64_t kernel_mask)
{
    return with_gap_closed(kernel_mask, open_signals());
}

uint64_t host_mask_leave_open(uint64_t signals)
{
    struct thread_slot *slot = own_thread_slot();
    uint64_t before = slot ? slot->open_signals : 0;
    if (slot && signals != before && is_callers_slot(slot))
        slot->open_signals = signals;
    return before;
}

static void follow_blocking(int how, uint64_t set)
{
    /* Many programs block SIGTRAP with the other classic signals, and mean nothing by it. */
    uint64_t named = is_blanket_mask(set) ? 0 : own_signals() & ~signal_bit(SIGTRAP);
    const struct thread_slot *slot = own_thread_slot();
    if (how != SIG_UNBLOCK && (set & (named | readable))) {
        pause_for_mask();
    } else if (slot && (slot->pauses & (PAUSE_FOR_MASK | PAUSE_FOR_CALL)) &&
               !(change_signal_mask(SIG_BLOCK, 0) & own_signals())) {
        pause_own_thread(PAUSE_FOR_MASK, false);
        pause_own_thread(PAUSE_FOR_CALL, false); /* a handler may have jumped out of that call */
    }
}

int host_mask_change(mask_changer real, int how, const sigset_t *set, sigset_t *old,
                     bool spares_ours)
{
    uint64_t asked = set ? mask_of(set) : 0, was_open = open_signals();
    uint64_t passed = how == SIG_UNBLOCK ? asked
                      : spares_ours      ? mask_sparing_own_signals(asked)
                                         : asked & ~signals_kept_unblocked();
    /* A signal that this unblocks is delivered before the call returns. */
    if (how == SIG_SETMASK && is_blanket_mask(asked))
        host_mask_leave_open(own_signals() & ~asked);
    else if (how == SIG_UNBLOCK && !is_blanket_mask(asked))
        host_mask_leave_open(was_open | (own_signals() & asked));

    sigset_t copy = {0}, spare, *before = old ? old : &spare;
    set_mask(&copy, passed);
    int result = real(how, set ? &copy : NULL, before);
    if (result != 0)
        return result;
    uint64_t hosts = with_gap_closed(mask_of(before), was_open);
    if (spares_ours)
        set_mask(before, hosts);
    if (how == SIG_BLOCK && is_blanket_mask(hosts | asked))
        host_mask_leave_open(own_signals() & ~(hosts | asked));
    if (set)
        follow_blocking(how, passed);
    return 0;
}

void host_mask_reopen(void)
{
    if (!is_blanket_mask(change_signal_mask(SIG_BLOCK, 0)) || (pending_signals() & own_signals()))
        return;
    pause_own_thread(PAUSE_FOR_MASK, false);
    change_signal_mask(SIG_UNBLOCK, own_signals());
}

/* A signal of the host's has come in through the gap that we left in its mask. The gap is closed
 * from the handler's return on, and the signal waits as it would have. */
static bool hold_if_blocked(const siginfo_t *info, void *ucontext)
{
    sigset_t *resumed = &((ucontext_t *)ucontext)->uc_sigmask;
    uint64_t bit = signal_bit(info->si_signo) & ~signals_kept_unblocked();
    bool is_fault = info->si_signo == SIGTRAP && info->si_code > 0;
    if (is_fault || !(bit & host_mask_from(mask_of(resumed)) & ~mask_of(resumed)))
        return false;
    int saved_errno = errno;
    set_mask(resumed, mask_of(resumed) | bit);
    pause_own_thread(PAUSE_FOR_MASK, true);
    widen_signalfds();
    put_signal_back(info);
    notes_add("the program was sent signal %d, which sampling uses, while it had it blocked, so "
              "some of its time may be [unsampled]: choose another with the option signal",
              info->si_signo);
    errno = saved_errno;
    return true;
}

void host_mask_adopt(void)
{
    hold_signals_with(hold_if_blocked);
    uint64_t mask = change_signal_mask(SIG_BLOCK, 0), passed = mask_sparing_own_signals(mask);
    if (is_blanket_mask(mask))
        host_mask_leave_open(own_signals() & ~mask);
    if (passed != mask)
        change_signal_mask(SIG_SETMASK, passed);
    follow_blocking(SIG_SETMASK, passed);
}

void host_mask_hand_down(struct thread_slot *child)
{
    const struct thread_slot *own = own_thread_slot();
    if (!own)
        return;
    child->open_signals = own->open_signals;
    child->pauses = own->pauses & PAUSE_FOR_DEBUGGER;
    /* A new thread's blanket mask gets its gap back. */
    if ((own->pauses & PAUSE_FOR_MASK) && !is_blanket_mask(change_signal_mask(SIG_BLOCK, 0)))
        child->pauses |= PAUSE_FOR_MASK;
}
