#include "agent/host_handlers.h"

#include "agent/agent.h"
#include "agent/real.h"
#include "cpu_signal_frame.h"
#include "os/handler/host_action.h"
#include "os/handler/kernel.h"
#include "os/own_signal.h"
#include "sampler/thread_pause.h"
#include "threads/handler/signal_stack.h"
#include "threads/own_thread.h"

#define AUTO_DISARM (1U << 31) /* SS_AUTODISARM, which only the kernel can carry out */

/* The signals whose handlers block less than the host asked for. */
static _Atomic uint64_t unmasked;

sighandler_t host_handler_behind(int signo, sighandler_t handler)
{
    bool is_moved = (uintptr_t)handler == (uintptr_t)cpu_delivery_entry;
    return is_moved ? (sighandler_t)moved_host_handler(signo) : handler;
}

/* Go has one handler for its faults and for SIGURG, by which it preempts. */
static bool is_go_handler(int signo, const struct sigaction *action)
{
    const int flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
    return signo == SIGURG && (action->sa_flags & flags) == flags &&
           is_blanket_mask(mask_of(&action->sa_mask)) &&
           (uintptr_t)action->sa_handler == moved_host_handler(SIGSEGV);
}

static bool must_move(int signo, const struct sigaction *action)
{
    return (action->sa_flags & SA_ONSTACK) && action->sa_handler != SIG_DFL &&
           action->sa_handler != SIG_IGN && action->sa_sigaction != cpu_delivery_entry &&
           action->sa_sigaction != own_signal_handler(signo) && agent_follows_threads() &&
           !agent_is_vfork_child();
}

static int change_in_kernel(action_changer real, int signo, const struct sigaction *action,
                            struct sigaction *old)
{
    uintptr_t moved_before = moved_host_handler(signo);
    bool was_unmasked = atomic_load(&unmasked) & signal_bit(signo);
    struct sigaction copy;
    if (action) {
        copy = *action;
        uint64_t mask = mask_of(&copy.sa_mask);
        set_mask(&copy.sa_mask, mask & ~signals_kept_unblocked());
        if (mask & signals_kept_unblocked())
            atomic_fetch_or(&unmasked, signal_bit(signo));
        else if (was_unmasked)
            atomic_fetch_and(&unmasked, ~signal_bit(signo));
        if (must_move(signo, action)) {
            move_host_handler(signo, (uintptr_t)action->sa_handler, is_go_handler(signo, action));
            copy.sa_sigaction = cpu_delivery_entry;
        }
    }
    if (real(signo, action ? &copy : NULL, old) != 0)
        return -1;
    if (old && old->sa_sigaction == cpu_delivery_entry)
        old->sa_handler = (sighandler_t)moved_before;
    if (old && was_unmasked)
        set_mask(&old->sa_mask, mask_of(&old->sa_mask) | signals_kept_unblocked());
    return 0;
}

/* Daemons reset every signal, and runtimes claim them all. The default action would kill. */
int change_host_action(action_changer real, int signo, const struct sigaction *action,
                       struct sigaction *old)
{
    if (signo < 1 || signo > 64)
        return real(signo, action, old);
    if (!is_own_signal(signo))
        return change_in_kernel(real, signo, action, old);
    struct sigaction before;
    host_action_get(signo, &before);
    /* Such a child gets no samples, but may run into a breakpoint. */
    if (agent_is_vfork_child()) {
        bool keeps_ours = signals_kept_unblocked() & signal_bit(signo);
        int result = real(signo, keeps_ours ? NULL : action, old);
        if (result != 0 || !old || old->sa_sigaction != own_signal_handler(signo))
            return result;
    } else if (action) {
        host_action_set(signo, action);
    }
    if (old)
        *old = before;
    return 0;
}

/* Runtimes install an alternate stack only if they see none, and sanitizers unmap what they see. */
static stack_t stack_as_host_sees_it(const struct thread_slot *slot, stack_t in_kernel)
{
    if (in_kernel.ss_sp != slot->signal_stack)
        return in_kernel;
    stack_t stack = slot->hidden_stack;
    bool is_in_use = is_on_stack(&stack, (uintptr_t)__builtin_frame_address(0));
    stack.ss_flags = !stack.ss_size ? SS_DISABLE : is_in_use ? SS_ONSTACK : 0;
    return stack;
}

/* The kernel checks the host's stack, and then ours takes its place again. */
static int replace_stack(stack_changer real, struct thread_slot *slot, const stack_t *stack)
{
    uint64_t mask = block_signals();
    int result = real(stack, NULL), error = errno;
    if (result == 0) {
        bool is_disabled = stack->ss_flags & SS_DISABLE;
        bool stays = !is_disabled && ((unsigned)stack->ss_flags & AUTO_DISARM);
        slot->hidden_stack = is_disabled || stays ? (stack_t){0} : *stack;
        if (!stays)
            install_signal_stack(slot);
    }
    change_signal_mask(SIG_SETMASK, mask);
    errno = error;
    return result;
}

int change_host_stack(stack_changer real, const stack_t *stack, stack_t *old)
{
    struct thread_slot *slot = own_thread_slot();
    if (!slot || !slot->signal_stack || (stack && !is_callers_slot(slot)))
        return real(stack, old);
    stack_t before;
    if (real(NULL, &before) != 0)
        return -1;
    before = stack_as_host_sees_it(slot, before);
    if (stack && (before.ss_flags & SS_ONSTACK))
        return (int)as_libc_result(-EPERM);
    if (stack && replace_stack(real, slot, stack) != 0)
        return -1;
    /* The kernel finds out whether it can be written. */
    if (old && real(NULL, old) != 0)
        return -1;
    if (old)
        *old = before;
    return 0;
}
