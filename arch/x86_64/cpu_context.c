#include "cpu.h"

#include <ucontext.h>

static void from_saved(const greg_t *saved, struct cpu_registers *registers)
{
    static const uint8_t slots[CPU_REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP,
        REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    for (size_t number = 0; number < CPU_REGISTER_COUNT; number++)
        registers->value[number] = (uint64_t)saved[slots[number]];
    registers->pc = (uint64_t)saved[REG_RIP];
    registers->known = (1U << CPU_REGISTER_COUNT) - 1;
}

HOT_IN_WALK void cpu_registers_from_context(const void *ucontext, struct cpu_registers *registers)
{
    from_saved(((const ucontext_t *)ucontext)->uc_mcontext.gregs, registers);
}

bool cpu_read_signal_frame(const struct cpu_reader *stack, uint64_t sp,
                           struct cpu_registers *registers)
{
    greg_t saved[REG_RIP + 1];
    if (!stack->read(stack->data, sp + offsetof(ucontext_t, uc_mcontext), saved, sizeof saved))
        return false;
    from_saved(saved, registers);
    return true;
}

uint64_t cpu_context_pc(const void *ucontext)
{
    return (uint64_t)((const ucontext_t *)ucontext)->uc_mcontext.gregs[REG_RIP];
}

HOT_IN_WALK uint64_t cpu_context_sp(const void *ucontext)
{
    return (uint64_t)((const ucontext_t *)ucontext)->uc_mcontext.gregs[REG_RSP];
}

void cpu_set_context_pc(void *ucontext, uint64_t pc)
{
    ((ucontext_t *)ucontext)->uc_mcontext.gregs[REG_RIP] = (greg_t)pc;
}
