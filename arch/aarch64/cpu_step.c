/* On AArch64 only a debugger can step a thread. */
#include "cpu_step.h"

#include <errno.h>

#define UNUSED __attribute__((unused))

bool cpu_can_step(void)
{
    return false;
}

void cpu_trap(void) {}

bool cpu_stepper_start(UNUSED struct cpu_stepper *stepper, UNUSED void *ucontext)
{
    return false;
}

bool cpu_stepper_continue(UNUSED struct cpu_stepper *stepper, UNUSED void *ucontext)
{
    return false;
}

bool cpu_is_step_trap(UNUSED const siginfo_t *info, UNUSED const void *ucontext)
{
    return false;
}

void cpu_end_stepping(UNUSED void *ucontext) {}

bool cpu_is_linkage_stub(UNUSED uint64_t pc)
{
    return false;
}

int cpu_breakpoint_set(UNUSED struct cpu_breakpoint *breakpoint, UNUSED uint64_t pc)
{
    return -ENOTSUP;
}

int cpu_breakpoint_clear(UNUSED const struct cpu_breakpoint *breakpoint)
{
    return -ENOTSUP;
}

bool cpu_breakpoint_was_hit(UNUSED const struct cpu_breakpoint *breakpoint,
                            UNUSED const siginfo_t *info, UNUSED void *ucontext)
{
    return false;
}

void cpu_breakpoint_pass(UNUSED const struct cpu_breakpoint *breakpoint, UNUSED void *ucontext) {}
