/* See cpu_signal_stack.h. */
    .section sigwalk_walk, "ax", @progbits
    .globl cpu_call_on_stack
    .hidden cpu_call_on_stack
    .type cpu_call_on_stack, @function
cpu_call_on_stack:
    .cfi_startproc
    endbr64
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    mov %rdx, %rsp
    mov %rdi, %rax
    mov %rsi, %rdi
    call *%rax
    leave
    .cfi_def_cfa %rsp, 8
    ret
    .cfi_endproc
    .size cpu_call_on_stack, . - cpu_call_on_stack

#include "cpu_notes.inc"
