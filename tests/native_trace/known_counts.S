/* Functions whose instruction counts can be read off the page. */
    .macro function name
    .globl \name
    .type \name, @function
\name:
    .cfi_startproc
    .endm

    .macro end name
    .cfi_endproc
    .size \name, . - \name
    .endm

    .text
/* 2 */
function known_leaf
    nop
    ret
end known_leaf

/* 1, then known_leaf */
function known_tail
    jmp known_leaf
end known_tail

/* 4 + 3 * 10, ten calls of known_leaf and one of known_tail */
function known_loop
    mov $10, %edx
    nop
1:  call known_leaf
    dec %edx
    jnz 1b
    call known_tail
    ret
end known_loop

/* 9, with a long repeat and a short one. The first instruction addresses by the pc. */
function known_repeat
    lea buffer(%rip), %rdi
    mov $1000000, %ecx
    mov $7, %eax
    rep stosb
    mov $3, %ecx
    rep stosb
    movzbl buffer + 1000002(%rip), %eax
    nop
    ret
end known_repeat

/* 3: the return follows the system call at once */
function known_system_call
    mov $39, %eax
    syscall
    ret
end known_system_call

/* Calls itself until the argument is 0: 5 for each level, and 3 for the last. */
function known_recursion
    test %edi, %edi
    jz 1f
    dec %edi
    call known_recursion
1:  ret
end known_recursion

    .lcomm buffer, 1000016
    .section .note.GNU-stack, "", @progbits
