/* See cpu_signal_stack.h. */
    .section sigwalk_walk, "ax", %progbits
    .globl cpu_call_on_stack
    .hidden cpu_call_on_stack
    .type cpu_call_on_stack, %function
    .p2align 2
cpu_call_on_stack:
    .cfi_startproc
    hint 25 /* paciasp, which is a landing pad too */
    .cfi_window_save
    stp x29, x30, [sp, -16]!
    .cfi_def_cfa_offset 16
    .cfi_offset x29, -16
    .cfi_offset x30, -8
    mov x29, sp
    .cfi_def_cfa_register x29
    mov sp, x2
    mov x3, x0
    mov x0, x1
    blr x3
    mov sp, x29
    ldp x29, x30, [sp], 16
    .cfi_def_cfa sp, 0
    .cfi_restore x29
    .cfi_restore x30
    hint 29 /* autiasp */
    .cfi_window_save
    ret
    .cfi_endproc
    .size cpu_call_on_stack, . - cpu_call_on_stack

#include "cpu_notes.inc"
