#include "cpu_signal_frame.h"

struct cpu_delivery (*_Atomic cpu_delivery_chooser)(int signo, char *frame) __attribute__((used));

/* The kernel points x29 at a frame record inside its frame. `hint 34` is `bti c`, which a jump
 * through x16 may land on. */
__asm__(".pushsection .text\n"
        ".globl cpu_delivery_entry\n"
        ".hidden cpu_delivery_entry\n"
        ".type cpu_delivery_entry, %function\n"
        ".p2align 2\n"
        "cpu_delivery_entry:\n"
        ".cfi_startproc\n"
        "hint 34\n"
        "stp x0, x30, [sp, -32]!\n"
        ".cfi_def_cfa_offset 32\n"
        ".cfi_offset x30, -24\n"
        "stp x1, x2, [sp, 16]\n"
        "add x1, sp, 32\n"
        "adrp x16, cpu_delivery_chooser\n"
        "ldr x16, [x16, :lo12:cpu_delivery_chooser]\n"
        "blr x16\n"
        "mov x16, x0\n"
        "mov x17, x1\n"
        "ldp x1, x2, [sp, 16]\n"
        "ldp x0, x30, [sp], 32\n"
        ".cfi_def_cfa_offset 0\n"
        ".cfi_restore x30\n"
        "add x1, x1, x17\n"
        "add x2, x2, x17\n"
        "add x29, x29, x17\n"
        "add sp, sp, x17\n"
        "br x16\n"
        ".cfi_endproc\n"
        ".size cpu_delivery_entry, . - cpu_delivery_entry\n"
        ".popsection");

ucontext_t *cpu_context_in_frame(char *frame)
{
    return (ucontext_t *)(frame + sizeof(siginfo_t));
}

uintptr_t cpu_interrupted_sp(const ucontext_t *context)
{
    return (uintptr_t)context->uc_mcontext.sp;
}

int cpu_interrupted_signal(const ucontext_t *context)
{
    return (int)context->uc_mcontext.regs[0];
}

void cpu_resume_in_handler(ucontext_t *context, struct cpu_delivery delivery)
{
    mcontext_t *registers = &context->uc_mcontext;
    registers->pc = delivery.handler;
    registers->regs[1] += (uint64_t)delivery.shift;
    registers->regs[2] += (uint64_t)delivery.shift;
    registers->regs[29] += (uint64_t)delivery.shift;
    registers->sp += (uint64_t)delivery.shift;
}

/* Registers that do not fit the context, such as long SVE vectors, lie where one record points. */
void cpu_rebase_context(ucontext_t *copy, intptr_t shift)
{
    enum { EXTRA_RECORD = 0x45585401 };
    struct record {
        uint32_t magic, size;
        intptr_t data;
    } *record = (struct record *)copy->uc_mcontext.__reserved;
    while (record->magic && record->magic != EXTRA_RECORD)
        record = (struct record *)((char *)record + record->size);
    if (record->magic)
        record->data += shift;
}
