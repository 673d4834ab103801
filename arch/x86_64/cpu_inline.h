/* x86-64: constants and inline functions. Registers go by their DWARF numbers. */
#ifndef CPU_INLINE_H
#define CPU_INLINE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>

enum {
    CPU_REGISTER_COUNT = 16,
    CPU_COLUMN_COUNT = 17, /* of a CFI row: the registers, and any return address column */
    CPU_PC_COLUMN = 16,    /* the number by which an expression names the pc */
    CPU_SP = 7,
    CPU_FP = 6,
    CPU_RESULT = 0, /* holds what a system call returns */
    CPU_HAS_LINK = 0,
    CPU_LINK = 0,
    CPU_RED_ZONE = 128,
    CPU_PROGRAM_ENTRY_SIZE = 32, /* of the code at an entry point, which is a root */
    CPU_LOADER_ENTRY_SIZE = 96
};

/* What a call leaves unchanged: rbx, rbp and r12 to r15. */
#define CPU_CALLEE_SAVED 0xf048U

struct cpu_registers {
    uint64_t pc;
    uint32_t known; /* bit n: value[n] is set */
    uint64_t value[CPU_REGISTER_COUNT];
};

/* The calling function's own state, at this point. */
static inline __attribute__((always_inline)) void cpu_capture(struct cpu_registers *registers)
{
    __asm__ volatile("mov %%rbx, 24(%2)\n\t"
                     "mov %%rbp, 48(%2)\n\t"
                     "mov %%rsp, 56(%2)\n\t"
                     "mov %%r12, 96(%2)\n\t"
                     "mov %%r13, 104(%2)\n\t"
                     "mov %%r14, 112(%2)\n\t"
                     "mov %%r15, 120(%2)\n\t"
                     "lea 0(%%rip), %0"
                     : "=a"(registers->pc), "=m"(registers->value)
                     : "c"(registers->value));
    registers->known = CPU_CALLEE_SAVED | 1U << CPU_SP;
}

/* Takes any signature off a return address. */
static inline uint64_t cpu_strip_return_address(uint64_t address)
{
    return address;
}

/* `condition ? yes : no` with no branch, which would be mispredicted from frame to frame. */
static inline uint64_t cpu_select(uint64_t condition, uint64_t yes, uint64_t no)
{
    __asm__("test %1, %1\n\tcmovnz %2, %0" : "+r"(no) : "r"(condition), "r"(yes) : "cc");
    return no;
}

/* The same for `sign < 0`, in one cycle less. */
static inline uint64_t cpu_select_by_sign(int32_t sign, uint64_t yes, uint64_t no)
{
    __asm__("test %1, %1\n\tcmovs %2, %0" : "+r"(no) : "r"(sign), "r"(yes) : "cc");
    return no;
}

/* Returns a negative errno on failure, and leaves errno alone. */
static inline long cpu_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

/* A register that is the same in every frame, and that CFI may name. There is none here. */
static inline bool cpu_read_pseudo_register(uint64_t number, const uint64_t *value)
{
    (void)number, (void)value;
    return false;
}

/* From the kernel: the word at %fs:0 is the base only under a C library, and not under Go. */
static inline uint64_t cpu_thread_pointer(void)
{
    enum { GET_FS_BASE = 0x1003 };
    uint64_t base = 0;
    cpu_syscall(SYS_arch_prctl, GET_FS_BASE, (long)&base, 0, 0, 0, 0);
    return base;
}

/* Tells threads apart in one instruction, for code that may rely on thread-local storage. */
static inline uint64_t cpu_thread_key(void)
{
    uint64_t pointer;
    __asm__("mov %%fs:0, %0" : "=r"(pointer)); /* the ABI keeps the thread pointer there */
    return pointer;
}

#endif
