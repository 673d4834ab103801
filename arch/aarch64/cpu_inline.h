/* AArch64: constants and inline functions. Registers go by their DWARF numbers. */
#ifndef CPU_INLINE_H
#define CPU_INLINE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>

enum {
    CPU_REGISTER_COUNT = 32,
    CPU_COLUMN_COUNT = 32, /* of a CFI row: the registers, and any return address column */
    CPU_PC_COLUMN = 32,    /* the number by which an expression names the pc */
    CPU_SP = 31,
    CPU_FP = 29,
    CPU_RESULT = 0, /* holds what a system call returns */
    CPU_HAS_LINK = 1,
    CPU_LINK = 30,
    CPU_RED_ZONE = 0,
    CPU_PROGRAM_ENTRY_SIZE = 48, /* of the code at an entry point, which is a root */
    CPU_LOADER_ENTRY_SIZE = 72
};

/* What a call leaves unchanged: x19 to x29. */
#define CPU_CALLEE_SAVED 0x3ff80000U

struct cpu_registers {
    uint64_t pc;
    uint32_t known; /* bit n: value[n] is set */
    uint64_t value[CPU_REGISTER_COUNT];
};

/* The calling function's own state, at this point. */
static inline __attribute__((always_inline)) void cpu_capture(struct cpu_registers *registers)
{
    __asm__ volatile("stp x19, x20, [%2, 152]\n\t"
                     "stp x21, x22, [%2, 168]\n\t"
                     "stp x23, x24, [%2, 184]\n\t"
                     "stp x25, x26, [%2, 200]\n\t"
                     "stp x27, x28, [%2, 216]\n\t"
                     "stp x29, x30, [%2, 232]\n\t"
                     "mov %0, sp\n\t"
                     "str %0, [%2, 248]\n\t"
                     "adr %0, ."
                     : "=&r"(registers->pc), "=m"(registers->value)
                     : "r"(registers->value));
    registers->known = CPU_CALLEE_SAVED | 1U << CPU_LINK | 1U << CPU_SP;
}

/* Takes any signature off a return address. The CPU knows which bits hold it, and one without
 * pointer authentication runs XPACLRI as a no-op. */
static inline uint64_t cpu_strip_return_address(uint64_t address)
{
    register uint64_t x30 __asm__("x30") = address;
    __asm__("hint 7" : "+r"(x30));
    return x30;
}

/* `condition ? yes : no` with no branch, which would be mispredicted from frame to frame. */
static inline uint64_t cpu_select(uint64_t condition, uint64_t yes, uint64_t no)
{
    __asm__("cmp %1, 0\n\tcsel %0, %2, %0, ne" : "+r"(no) : "r"(condition), "r"(yes) : "cc");
    return no;
}

static inline uint64_t cpu_select_by_sign(int32_t sign, uint64_t yes, uint64_t no)
{
    return cpu_select(sign < 0, yes, no);
}

/* Returns a negative errno on failure, and leaves errno alone. */
static inline long cpu_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = a;
    register long x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d;
    register long x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
}

/* A register that is the same in every frame, and that CFI may name. Frames that hold SVE vectors
 * have a size in terms of VG, the count of 64-bit granules in a vector. */
static inline bool cpu_read_pseudo_register(uint64_t number, uint64_t *value)
{
    enum { VG = 46, GET_VECTOR_LENGTH = 51, LENGTH_MASK = 0xffff };
    long result = number == VG ? cpu_syscall(SYS_prctl, GET_VECTOR_LENGTH, 0, 0, 0, 0, 0) : -1;
    *value = (uint64_t)(result & LENGTH_MASK) / 8;
    return result > 0;
}

static inline uint64_t cpu_thread_pointer(void)
{
    return (uint64_t)__builtin_thread_pointer();
}

/* Tells threads apart in one instruction, for code that may rely on thread-local storage. */
static inline uint64_t cpu_thread_key(void)
{
    return cpu_thread_pointer();
}

#endif
