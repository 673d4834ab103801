#include "os/own_signal.h"

#include "os/handler/host_action.h"
#include "os/handler/kernel.h"

#include <errno.h>
#include <stdatomic.h>

/* Programs count up from SIGRTMIN; Valgrind, QEMU and the JDK take the very top. */
enum { FIRST_CHOICE = 59, LAST_CHOICE = 48, FIRST_UNLIKELY_SIGNAL = 45 };

static _Atomic uint64_t taken, kept_unblocked;
static _Atomic(signal_handler) handlers[64];
static int chosen;

uint64_t own_signals(void)
{
    return atomic_load(&taken);
}

bool is_own_signal(int signo)
{
    return signo >= 1 && signo <= 64 && (own_signals() & signal_bit(signo));
}

signal_handler own_signal_handler(int signo)
{
    return atomic_load(&handlers[(signo - 1) & 63]);
}

static int find_free_signal(void)
{
    for (int signo = FIRST_CHOICE; signo >= LAST_CHOICE; signo--) {
        struct sigaction action;
        if (sigaction(signo, NULL, &action) == 0 &&
            (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN))
            return signo;
    }
    return -EBUSY;
}

int own_signal_take(int signo, signal_handler handler)
{
    if (signo == 0)
        signo = chosen = chosen > 0 ? chosen : find_free_signal();
    if (signo < 0 || is_own_signal(signo))
        return signo;

    /* A signal that came while the handler was on its private stack would reuse the alternate
     * stack under it. That goes for libc's own signals too, which sigfillset leaves out. Only
     * the faults of guarded loads must get through. */
    struct sigaction ours = {.sa_sigaction = handler,
                             .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    set_mask(&ours.sa_mask, ~(signal_bit(SIGSEGV) | signal_bit(SIGBUS)));

    struct sigaction hosts;
    if (sigaction(signo, NULL, &hosts) != 0)
        return -errno;
    host_action_set(signo, &hosts);
    atomic_store(&handlers[signo - 1], handler);
    if (sigaction(signo, &ours, NULL) != 0)
        return -errno;
    atomic_fetch_or(&taken, signal_bit(signo));
    return signo;
}

uint64_t block_signals(void)
{
    sigset_t all;
    sigfillset(&all);
    return change_signal_mask(SIG_BLOCK, mask_of(&all));
}

bool is_blanket_mask(uint64_t mask)
{
    uint64_t unlikely = UINT64_C(7) << (FIRST_UNLIKELY_SIGNAL - 1);
    return (mask & unlikely) == unlikely;
}

uint64_t mask_sparing_own_signals(uint64_t mask)
{
    return mask & ~(is_blanket_mask(mask) ? own_signals() : signals_kept_unblocked());
}

void own_signal_keep_unblocked(int signo)
{
    atomic_fetch_or(&kept_unblocked, signal_bit(signo));
}

uint64_t signals_kept_unblocked(void)
{
    return atomic_load(&kept_unblocked);
}
