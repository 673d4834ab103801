#include "cpu.h"

#include <signal.h>
#include <string.h>
#include <ucontext.h>

/* The kernel saves x0 to x30 and sp, which is the DWARF order, and then pc. */
enum {
    SAVED_OFFSET = offsetof(ucontext_t, uc_mcontext.regs),
    SAVED_WORDS = CPU_REGISTER_COUNT + 1
};

static void from_saved(const uint64_t saved[SAVED_WORDS], struct cpu_registers *registers)
{
    memcpy(registers->value, saved, sizeof registers->value);
    registers->pc = saved[CPU_REGISTER_COUNT];
    registers->known = UINT32_MAX;
}

HOT_IN_WALK void cpu_registers_from_context(const void *ucontext, struct cpu_registers *registers)
{
    from_saved((const uint64_t *)((const char *)ucontext + SAVED_OFFSET), registers);
}

bool cpu_read_signal_frame(const struct cpu_reader *stack, uint64_t sp,
                           struct cpu_registers *registers)
{
    uint64_t saved[SAVED_WORDS];
    if (!stack->read(stack->data, sp + sizeof(siginfo_t) + SAVED_OFFSET, saved, sizeof saved))
        return false;
    from_saved(saved, registers);
    return true;
}

uint64_t cpu_context_pc(const void *ucontext)
{
    return ((const ucontext_t *)ucontext)->uc_mcontext.pc;
}

HOT_IN_WALK uint64_t cpu_context_sp(const void *ucontext)
{
    return ((const ucontext_t *)ucontext)->uc_mcontext.sp;
}

void cpu_set_context_pc(void *ucontext, uint64_t pc)
{
    ((ucontext_t *)ucontext)->uc_mcontext.pc = pc;
}
