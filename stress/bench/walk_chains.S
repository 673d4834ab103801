/* void function(void *const *rest): calls rest[0](rest + 1). There are 200,000 of these, 32 bytes
 * apart, with frames of several sizes; one in eight keeps a frame pointer. x86-64. */
    .text
    .globl chain_functions
    .p2align 6
chain_functions:
    .set n, 0
    .rept 200000
    .p2align 5
    .cfi_startproc
    .set hash, (n * 2654435761) >> 16
    .set size, 16 * (hash % 5)
    .if hash % 8 == 0
    push %rbp
    .cfi_adjust_cfa_offset 8
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    sub $size, %rsp
    .else
    push %rbx
    .cfi_adjust_cfa_offset 8
    .cfi_offset %rbx, -16
    sub $size, %rsp
    .cfi_adjust_cfa_offset size
    .endif
    .fill hash % 11, 1, 0x90
    add $8, %rdi
    call *-8(%rdi)
    .if hash % 8 == 0
    leave
    .cfi_def_cfa %rsp, 8
    .else
    add $size, %rsp
    .cfi_adjust_cfa_offset -size
    pop %rbx
    .cfi_adjust_cfa_offset -8
    .endif
    ret
    .cfi_endproc
    .set n, n + 1
    .endr

    .section .note.GNU-stack, "", @progbits
