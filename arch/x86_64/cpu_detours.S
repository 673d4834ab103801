/* Instructions that a stepped thread runs here, with the trap flag off. Each ends in a trap. */
    .section .text.cpu_detours, "ax", @progbits
    .globl cpu_detours, cpu_clone_detours, cpu_detours_end, cpu_clone_returns, cpu_trap
    .hidden cpu_detours, cpu_clone_detours, cpu_detours_end, cpu_clone_returns, cpu_trap

/* Four bytes each. Stepped, they would trap once for every element. */
    .p2align 4
cpu_detours:
    .irp instruction, movsb, movsl, movsq, stosb, stosl, stosq
    rep \instruction
    int3
    .p2align 2, 0xcc
    .endr

/* Sixteen bytes each, one for each place that clones. The child goes back without a trap, because
 * it may have no handler. The system call has already clobbered rcx. */
    .p2align 4
cpu_clone_detours:
    .set index, 0
    .rept 16
    syscall
    mov %rax, %rcx
    jrcxz 1f
    int3
1:  notrack jmp *cpu_clone_returns + 8 * index(%rip)
    .p2align 4, 0xcc
    .set index, index + 1
    .endr
cpu_detours_end:

    .type cpu_trap, @function
cpu_trap:
    .cfi_startproc
    endbr64
    int3
    ret
    .cfi_endproc
    .size cpu_trap, . - cpu_trap

    .section .bss.cpu_clone_returns, "aw", @nobits
    .p2align 3
cpu_clone_returns:
    .zero 8 * 16

#include "cpu_notes.inc"
