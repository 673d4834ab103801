/* bool cpu_guarded_copy(void *buffer, uint64_t address, size_t size)
 * It keeps no frame, so a fault anywhere in it can resume at cpu_guarded_failure. */
    .section sigwalk_walk, "ax", @progbits
    .globl cpu_guarded_copy, cpu_guarded_start, cpu_guarded_failure
    .hidden cpu_guarded_copy, cpu_guarded_start, cpu_guarded_failure
    .type cpu_guarded_copy, @function
    .p2align 5
cpu_guarded_copy:
cpu_guarded_start:
    .cfi_startproc
    endbr64
    cmp $8, %rdx
    jne 0f
    mov (%rsi), %rax /* the usual size takes no jump */
    mov %rax, (%rdi)
    mov $1, %eax
    ret
0:  jb 3f
    sub $8, %rdx
    xor %ecx, %ecx
1:  mov (%rsi,%rcx), %rax
    mov %rax, (%rdi,%rcx)
    add $8, %rcx
    cmp %rdx, %rcx
    jb 1b
    mov (%rsi,%rdx), %rax /* the last word, which may overlap the one before */
    mov %rax, (%rdi,%rdx)
    mov $1, %eax
    ret
3:  cmp $4, %edx
    jne 5f
    mov (%rsi), %eax
    mov %eax, (%rdi)
    mov $1, %eax
    ret
4:  movzbl (%rsi,%rdx), %eax
    mov %al, (%rdi,%rdx)
5:  dec %rdx
    jns 4b
    mov $1, %eax
    ret
cpu_guarded_failure:
    xor %eax, %eax
    ret
    .cfi_endproc
    .size cpu_guarded_copy, . - cpu_guarded_copy

#include "cpu_notes.inc"
