#include "agent/exec_signals.h"

#include "agent/host_mask.h"
#include "agent/pending_signals.h"
#include "os/handler/host_action.h"
#include "os/handler/kernel.h"
#include "os/own_signal.h"
#include "sampler/thread_pause.h"

/* Exec itself turns a handler into the default action. Doing so sooner would let another thread's
 * sample kill the process. */
static void ignore_if_host_does(int signo, struct saved_signals *saved)
{
    struct sigaction hosts;
    struct kernel_action current = {0};
    host_action_get(signo, &hosts);
    if (hosts.sa_handler != SIG_IGN || saved->ignored_count == MAX_IGNORED_SIGNALS)
        return;
    /* Another thread's spawn may have come first, or a vfork child has set its own action. */
    cpu_change_action(signo, NULL, &current);
    if (current.handler != own_signal_handler(signo))
        return;
    saved->ignored[saved->ignored_count].signo = signo;
    saved->ignored[saved->ignored_count++].action = current;
    cpu_change_action(signo, &(struct kernel_action){.handler = hosts.sa_sigaction}, NULL);
}

void signals_before_exec(struct saved_signals *saved)
{
    /* A breakpoint may yet be hit, and kills if its signal is blocked or ignored. */
    uint64_t signals = own_signals() & ~signals_kept_unblocked();
    *saved = (struct saved_signals){.mask = change_signal_mask(SIG_BLOCK, signals)};
    pause_own_thread(PAUSE_FOR_CALL, true);
    discard_own_pending();
    for (; signals; signals &= signals - 1)
        ignore_if_host_does(__builtin_ctzll(signals) + 1, saved);
    change_signal_mask(SIG_SETMASK, host_mask_from(saved->mask) & ~signals_kept_unblocked());
}

void signals_after_exec(const struct saved_signals *saved)
{
    for (int i = 0; i < saved->ignored_count; i++)
        cpu_change_action(saved->ignored[i].signo, &saved->ignored[i].action, NULL);
    pause_own_thread(PAUSE_FOR_CALL, false);
    change_signal_mask(SIG_SETMASK, saved->mask);
}
