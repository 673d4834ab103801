/* bool cpu_guarded_copy(void *buffer, uint64_t address, size_t size)
 * It keeps no frame, so a fault anywhere in it can resume at cpu_guarded_failure. */
    .section sigwalk_walk, "ax", %progbits
    .globl cpu_guarded_copy, cpu_guarded_start, cpu_guarded_failure
    .hidden cpu_guarded_copy, cpu_guarded_start, cpu_guarded_failure
    .type cpu_guarded_copy, %function
    .p2align 5
cpu_guarded_copy:
cpu_guarded_start:
    .cfi_startproc
    hint 34 /* bti c */
    b 2f
1:  ldr x3, [x1], 8
    str x3, [x0], 8
2:  subs x2, x2, 8
    b.hs 1b
    tbz x2, 2, 3f /* the low three bits still count the bytes that are left */
    ldr w3, [x1], 4
    str w3, [x0], 4
3:  tbz x2, 1, 4f
    ldrh w3, [x1], 2
    strh w3, [x0], 2
4:  tbz x2, 0, 5f
    ldrb w3, [x1]
    strb w3, [x0]
5:  mov w0, 1
    ret
cpu_guarded_failure:
    mov w0, 0
    ret
    .cfi_endproc
    .size cpu_guarded_copy, . - cpu_guarded_copy

#include "cpu_notes.inc"
