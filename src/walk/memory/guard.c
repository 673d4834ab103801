/* The fault handler behind guarded loads. It sits in front of a VM's own, with the VM's flags and
 * mask. */
#include "cpu_action.h"
#include "walk/memory/memory.h"
#include "walk/walker.h"

#include <sigwalk/runtime.h>
#include <stdatomic.h>

enum guard_state { GUARD_OFF, GUARD_WANTED, GUARD_INSTALLING, GUARD_INSTALLED };

static const int signals[2] = {SIGSEGV, SIGBUS};
static _Atomic(signal_action) vm_handlers[2];
static _Atomic uint64_t vm_masks[2], sampling_signals;

/* The modules whose fault handlers ours may stand in front of. `end` is written last. */
static struct {
    _Atomic uint64_t start, end, veto;
} vms[SIGWALK_MAX_RUNTIMES];

HOT_DATA static _Atomic enum guard_state state;

static void on_fault(int signal, siginfo_t *info, void *ucontext)
{
    if (info->si_code > 0 && cpu_context_pc(ucontext) >= (uint64_t)cpu_guarded_start &&
        cpu_context_pc(ucontext) < (uint64_t)cpu_guarded_failure)
        cpu_set_context_pc(ucontext, (uint64_t)cpu_guarded_failure);
    else
        atomic_load (&vm_handlers[signal == SIGBUS])(signal, info, ucontext);
}

static struct kernel_action action_of(int signal)
{
    struct kernel_action action = {0};
    cpu_change_action(signal, NULL, &action);
    return action;
}

static void replace_handler(int signal, struct kernel_action action, signal_action handler)
{
    action.handler = handler;
    cpu_change_action(signal, &action, NULL);
}

/* With SA_ONSTACK, a fault on a private stack would overwrite the signal frame of the walk. */
static bool has_usable_flags(const struct kernel_action *action)
{
    return (action->flags & (SA_SIGINFO | SA_ONSTACK | SA_RESETHAND)) == SA_SIGINFO;
}

static bool may_precede(struct memory *memory, uint64_t handler)
{
    for (size_t i = 0; i < SIGWALK_MAX_RUNTIMES; i++) {
        uint8_t veto = 0;
        if (handler < vms[i].end && handler >= vms[i].start)
            return !vms[i].veto || (memory_read_own(memory, vms[i].veto, &veto, 1) && !veto);
    }
    return false;
}

__attribute__((noinline)) static void install(struct memory *memory)
{
    struct kernel_action actions[2];
    for (size_t i = 0; i < 2; i++) {
        actions[i] = action_of(signals[i]);
        if (!may_precede(memory, (uint64_t)actions[i].handler) || !has_usable_flags(&actions[i]))
            return;
    }
    enum guard_state expected = GUARD_WANTED;
    if (!atomic_compare_exchange_strong(&state, &expected, GUARD_INSTALLING))
        return;
    for (size_t i = 0; i < 2; i++) {
        vm_handlers[i] = actions[i].handler;
        vm_masks[i] = actions[i].mask;
        actions[i].mask &= ~sampling_signals;
        replace_handler(signals[i], actions[i], on_fault);
    }
    state = GUARD_INSTALLED;
}

HOT_IN_WALK bool guard_is_ready(struct memory *memory)
{
    if (state == GUARD_WANTED)
        install(memory);
    if (state != GUARD_INSTALLED)
        return false;
    uint64_t blocked = memory->takes_faults ? 0 : UINT64_MAX;
    if (blocked)
        cpu_syscall(SYS_rt_sigprocmask, SIG_BLOCK, 0, (long)&blocked, sizeof blocked, 0, 0);
    for (size_t i = 0; i < 2; i++) {
        struct kernel_action action = action_of(signals[i]);
        if (blocked >> (signals[i] - 1) & 1 || action.handler != on_fault ||
            !has_usable_flags(&action))
            return false;
    }
    return true;
}

bool guard_allow(uint64_t start, uint64_t end, uint64_t veto)
{
    for (size_t i = 0; i < SIGWALK_MAX_RUNTIMES; i++) {
        uint64_t owner = 0;
        if (!atomic_compare_exchange_strong(&vms[i].start, &owner, start) && owner != start)
            continue;
        vms[i].veto = veto;
        vms[i].end = end;
        enum guard_state off = GUARD_OFF;
        atomic_compare_exchange_strong(&state, &off, GUARD_WANTED);
        return true;
    }
    return false;
}

void walk_admit_signals(uint64_t signals_mask)
{
    sampling_signals = signals_mask;
}

void walk_disable_guarded_loads(void)
{
    if (atomic_exchange(&state, GUARD_OFF) != GUARD_INSTALLED)
        return;
    for (size_t i = 0; i < 2; i++) {
        struct kernel_action action = action_of(signals[i]);
        action.mask = vm_masks[i];
        if (action.handler == on_fault)
            replace_handler(signals[i], action, vm_handlers[i]);
    }
}
