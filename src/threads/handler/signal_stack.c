#include "threads/handler/signal_stack.h"

#include "cpu_signal_frame.h"
#include "os/handler/host_action.h"
#include "os/handler/kernel.h"

#include <string.h>

enum {
    SMALLEST_PAGE = 4096,
    /* sigreturn installs the stack that the context names, unless it has a flag that is unknown. */
    NOT_TO_BE_INSTALLED = 1 << 16
};

static _Atomic uintptr_t handlers[64], go_handler;

uintptr_t moved_host_handler(int signo)
{
    return atomic_load(&handlers[(signo - 1) & 63]);
}

/* NULL unless the kernel has just put this frame on one of our stacks. */
static const struct thread_slot *owner_of(char *frame)
{
    const stack_t *stack = &cpu_context_in_frame(frame)->uc_stack;
    if (stack->ss_size != SIGNAL_STACK_SIZE || !is_on_stack(stack, (uintptr_t)frame))
        return NULL;
    const struct signal_stack_owner *owner = (void *)((char *)stack->ss_sp + stack->ss_size);
    return owner->stack == stack->ss_sp ? owner->slot : NULL;
}

static bool is_mapped(uintptr_t low, uintptr_t high)
{
    for (; low < high; low = (low | (SMALLEST_PAGE - 1)) + 1)
        if (!cpu_is_readable(low))
            return false;
    return true;
}

/* What the kernel does when a stack has no room for the frame. */
static void die_of_overflow(int signo)
{
    (void)signo;
    die_of(SIGSEGV);
}

/* Copies the frame, which ends at `end`, to where the kernel would have put it. */
static struct cpu_delivery move_frame(int signo, char *frame, uintptr_t end,
                                      const struct thread_slot *slot)
{
    struct cpu_delivery delivery = {moved_host_handler(signo), 0};
    const stack_t *hosts = &slot->hidden_stack;
    uintptr_t sp = cpu_interrupted_sp(cpu_context_in_frame(frame));
    bool switches = hosts->ss_size && !is_on_stack(hosts, sp);
    uintptr_t top = switches ? (uintptr_t)hosts->ss_sp + hosts->ss_size : sp - CPU_RED_ZONE;
    uintptr_t shift = (top - end) & -(uintptr_t)CPU_SIGNAL_FRAME_ALIGNMENT;
    uintptr_t copy = (uintptr_t)frame + shift;
    if (hosts->ss_size && !is_on_stack(hosts, copy + 1))
        return switches ? delivery : (struct cpu_delivery){(uintptr_t)die_of_overflow, 0};
    /* A paused thread may be one whose system calls trap. */
    if ((signo == SIGSEGV || signo == SIGBUS) && !slot->pauses && !is_mapped(copy, top))
        return (struct cpu_delivery){(uintptr_t)die_of_overflow, 0};

    memcpy((char *)copy, frame, end - (uintptr_t)frame);
    delivery.shift = (intptr_t)shift;
    ucontext_t *moved = cpu_context_in_frame((char *)copy);
    cpu_rebase_context(moved, delivery.shift);
    /* .NET reads this to learn which stack it is on. */
    moved->uc_stack = *hosts;
    moved->uc_stack.ss_flags = (hosts->ss_size ? 0 : SS_DISABLE) | NOT_TO_BE_INSTALLED;
    return delivery;
}

/* NOLINTNEXTLINE(misc-no-recursion): once for each frame that the kernel has stacked up. */
static struct cpu_delivery choose_stack(int signo, char *frame)
{
    struct cpu_delivery in_place = {moved_host_handler(signo), 0};
    const struct thread_slot *slot = owner_of(frame);
    /* Go asks the kernel for the thread's alternate stack, and so takes ours for its own. No other
     * handler may run on a goroutine's small stack either. */
    if (!slot || (go_handler && (in_place.handler == go_handler || !slot->hidden_stack.ss_size)))
        return in_place;
    ucontext_t *context = cpu_context_in_frame(frame);
    uintptr_t sp = cpu_interrupted_sp(context);
    if (!is_on_stack(&context->uc_stack, sp))
        return move_frame(signo, frame, (uintptr_t)slot->signal_stack + SIGNAL_STACK_SIZE, slot);
    if (cpu_context_pc(context) != (uintptr_t)cpu_delivery_entry)
        return in_place;
    /* Two signals came together, and the first one's frame must move first. */
    struct cpu_delivery first = choose_stack(cpu_interrupted_signal(context), (char *)sp);
    cpu_resume_in_handler(context, first);
    return first.shift ? move_frame(signo, frame, sp - CPU_RED_ZONE, slot) : in_place;
}

void move_host_handler(int signo, uintptr_t handler, bool is_go_handler)
{
    cpu_delivery_chooser = choose_stack;
    atomic_store(&handlers[(signo - 1) & 63], handler);
    if (is_go_handler)
        go_handler = handler;
}
