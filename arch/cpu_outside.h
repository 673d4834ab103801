/* The registers of another process's thread, as ptrace and perf events give them. */
#ifndef CPU_OUTSIDE_H
#define CPU_OUTSIDE_H

#include "cpu.h"

struct cpu_tracee {
    struct cpu_registers registers;
    uint64_t thread_pointer;
    /* The system call that it stopped on its way out of, or -1. AArch64 never tells: by then its
     * kernel has forgotten the call's number and first argument. */
    int64_t call, result;
    uint64_t arguments[3];
};

/* For a thread in a ptrace stop. False if it is not, or runs 32-bit code. */
bool cpu_read_tracee(int32_t tid, struct cpu_tracee *tracee);

/* Changes the result of the call that cpu_read_tracee() gave. */
void cpu_set_tracee_result(int32_t tid, int64_t result);

/* The `sample_regs_user` to ask for. A sample has one value for each of its bits. */
uint64_t cpu_perf_register_mask(void);
void cpu_registers_from_perf(const uint64_t *values, struct cpu_registers *registers);

enum { PTRACE_READ_REGISTER_SET = 0x4204, GENERAL_REGISTER_SET = 1 };

static inline bool cpu_read_register_set(int32_t tid, long set, void *buffer, size_t size)
{
    struct {
        void *base;
        size_t size;
    } vector = {buffer, size};
    return cpu_syscall(SYS_ptrace, PTRACE_READ_REGISTER_SET, tid, set, (long)&vector, 0, 0) == 0 &&
           vector.size == size;
}

#endif
