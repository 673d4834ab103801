#include "cpu_signal_frame.h"

struct cpu_delivery (*_Atomic cpu_delivery_chooser)(int signo, char *frame) __attribute__((used));

/* The return address moves with the frame and keeps its value, as a shadow stack requires. */
__asm__(".pushsection .text\n"
        ".globl cpu_delivery_entry\n"
        ".hidden cpu_delivery_entry\n"
        ".type cpu_delivery_entry, @function\n"
        "cpu_delivery_entry:\n"
        ".cfi_startproc\n"
        "endbr64\n"
        "push %rdi; .cfi_adjust_cfa_offset 8\n"
        "push %rsi; .cfi_adjust_cfa_offset 8\n"
        "push %rdx; .cfi_adjust_cfa_offset 8\n"
        "lea 24(%rsp), %rsi\n"
        "call *cpu_delivery_chooser(%rip)\n"
        "mov %rax, %r11\n"
        "mov %rdx, %rcx\n"
        "pop %rdx; .cfi_adjust_cfa_offset -8\n"
        "pop %rsi; .cfi_adjust_cfa_offset -8\n"
        "pop %rdi; .cfi_adjust_cfa_offset -8\n"
        "add %rcx, %rsi\n"
        "add %rcx, %rdx\n"
        "add %rcx, %rsp\n"
        "xor %eax, %eax\n"
        "jmp *%r11\n"
        ".cfi_endproc\n"
        ".size cpu_delivery_entry, . - cpu_delivery_entry\n"
        ".popsection");

ucontext_t *cpu_context_in_frame(char *frame)
{
    return (ucontext_t *)(frame + sizeof(void *));
}

uintptr_t cpu_interrupted_sp(const ucontext_t *context)
{
    return (uintptr_t)context->uc_mcontext.gregs[REG_RSP];
}

int cpu_interrupted_signal(const ucontext_t *context)
{
    return (int)context->uc_mcontext.gregs[REG_RDI];
}

void cpu_resume_in_handler(ucontext_t *context, struct cpu_delivery delivery)
{
    greg_t *registers = context->uc_mcontext.gregs;
    registers[REG_RIP] = (greg_t)delivery.handler;
    registers[REG_RSI] += delivery.shift;
    registers[REG_RDX] += delivery.shift;
    registers[REG_RSP] += delivery.shift;
}

void cpu_rebase_context(ucontext_t *copy, intptr_t shift)
{
    if (copy->uc_mcontext.fpregs)
        copy->uc_mcontext.fpregs = (void *)((char *)copy->uc_mcontext.fpregs + shift);
}
