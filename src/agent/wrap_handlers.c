/* The host's handlers and alternate stacks work as it set them, and read back so. */
#include "agent/agent.h"
#include "agent/real.h"
#include "os/handler/host_action.h"
#include "os/handler/kernel.h"
#include "os/own_signal.h"
#include "threads/own_thread.h"

#include <errno.h>
#include <sys/auxv.h>

DECLARE_REAL(sigaction)
DECLARE_REAL(signal)
DECLARE_REAL(sigaltstack)

enum {
    AUXILIARY_FRAME_SIZE = 51, /* AT_MINSIGSTKSZ, from Linux 5.14 on x86 */
    USUAL_FRAME_SIZE = 4096,
    ENTRY_ROOM = 192,       /* that our handler uses before it moves to a stack of its own */
    HANDLER_ROOM = 16 << 10 /* that a host's handler may be using when a sample comes */
};

/* Once the host has a stack with no room for a second frame, its SA_ONSTACK handlers block our
 * signal. These are the signals for which that was added. */
static atomic_bool has_narrow_stack;
static _Atomic uint64_t shielded;

static int change_hosts_action(int signo, const struct sigaction *action, struct sigaction *old)
{
    bool was_shielded = atomic_load(&shielded) & signal_bit(signo);
    bool shields = action && (action->sa_flags & SA_ONSTACK) && atomic_load(&has_narrow_stack) &&
                   !(mask_of(&action->sa_mask) & own_signals());
    struct sigaction copy;
    if (action) {
        copy = *action;
        uint64_t mask = mask_of(&copy.sa_mask) | (shields ? own_signals() : 0);
        set_mask(&copy.sa_mask, mask & ~signals_kept_unblocked());
    }
    if (real_sigaction()(signo, action ? &copy : NULL, old) != 0)
        return -1;
    if (old && was_shielded)
        set_mask(&old->sa_mask, mask_of(&old->sa_mask) & ~own_signals());
    if (shields)
        atomic_fetch_or(&shielded, signal_bit(signo));
    else if (action && was_shielded)
        atomic_fetch_and(&shielded, ~signal_bit(signo));
    return 0;
}

/* Daemons reset every signal, and runtimes claim them all. The default action would kill. */
AGENT_EXPORT int sigaction(int signo, const struct sigaction *action, struct sigaction *old)
{
    if (!is_own_signal(signo) || agent_is_vfork_child())
        return change_hosts_action(signo, action, old);
    struct sigaction before;
    host_action_get(signo, &before);
    if (action)
        host_action_set(signo, action);
    if (old)
        *old = before;
    return 0;
}

static sighandler_t set_handler(int signo, sighandler_t handler, unsigned flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = (int)flags}, old;
    return sigaction(signo, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

AGENT_EXPORT sighandler_t signal(int signo, sighandler_t handler)
{
    return is_own_signal(signo) ? set_handler(signo, handler, SA_RESTART)
                                : real_signal()(signo, handler);
}

/* What glibc makes of signal() in a program compiled as strict ISO C. */
AGENT_EXPORT sighandler_t strict_signal(int signo, sighandler_t handler) __asm__("__sysv_signal");
sighandler_t strict_signal(int signo, sighandler_t handler)
{
    return set_handler(signo, handler, SA_RESETHAND | SA_NODEFER);
}

static void shield_handlers(void)
{
    if (atomic_exchange(&has_narrow_stack, true))
        return;
    for (int signo = 1; signo <= 64; signo++) {
        struct sigaction action;
        if (!is_own_signal(signo) && real_sigaction()(signo, NULL, &action) == 0 &&
            (action.sa_flags & SA_ONSTACK))
            change_hosts_action(signo, &action, NULL);
    }
}

static void adapt_to_stack(struct thread_slot *slot, stack_t stack)
{
    size_t frame_size = getauxval(AUXILIARY_FRAME_SIZE);
    frame_size = frame_size ? frame_size : USUAL_FRAME_SIZE;
    /* The kernel accepts a stack too small for its own frame, and kills at the first signal. */
    if ((stack.ss_flags & SS_DISABLE) || stack.ss_size < frame_size + ENTRY_ROOM) {
        slot->hidden_stack = stack.ss_flags & SS_DISABLE ? (stack_t){0} : stack;
        install_signal_stack(slot);
    } else if (stack.ss_size < 2 * frame_size + HANDLER_ROOM) {
        shield_handlers();
    }
}

/* Runtimes install an alternate stack only if they see none, and sanitizers unmap what they see. */
AGENT_EXPORT int sigaltstack(const stack_t *stack, stack_t *old)
{
    struct thread_slot *slot = own_thread_slot();
    if (!slot || !own_signals())
        return real_sigaltstack()(stack, old);
    stack_t wanted = stack ? *stack : (stack_t){0};
    /* No sample may come between the host's stack going in and ours taking its place. */
    uint64_t mask = change_signal_mask(SIG_BLOCK, own_signals());
    int result = real_sigaltstack()(stack, old), error = errno;
    if (result == 0 && old && old->ss_sp == slot->signal_stack)
        *old = slot->hidden_stack.ss_size ? slot->hidden_stack : (stack_t){.ss_flags = SS_DISABLE};
    if (result == 0 && stack)
        adapt_to_stack(slot, wanted);
    change_signal_mask(SIG_SETMASK, mask);
    errno = error;
    return result;
}
