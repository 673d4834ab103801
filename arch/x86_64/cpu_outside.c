#include "cpu_outside.h"

/* Places in struct user_regs_struct. */
enum {
    RAX = 10,
    RDX = 12,
    RSI = 13,
    RDI = 14,
    ORIG_RAX = 15,
    RIP = 16,
    FS_BASE = 21,
    USER_WORDS = 27
};

static void gather(const uint64_t *values, const uint8_t places[CPU_REGISTER_COUNT], uint64_t pc,
                   struct cpu_registers *registers)
{
    for (size_t number = 0; number < CPU_REGISTER_COUNT; number++)
        registers->value[number] = values[places[number]];
    registers->pc = pc;
    registers->known = (1U << CPU_REGISTER_COUNT) - 1;
}

bool cpu_read_tracee(int32_t tid, struct cpu_tracee *tracee)
{
    static const uint8_t places[] = {RAX, RDX, 11, 5, RSI, RDI, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0};
    uint64_t words[USER_WORDS] = {0};
    if (!cpu_read_register_set(tid, GENERAL_REGISTER_SET, words, sizeof words))
        return false;
    gather(words, places, words[RIP], &tracee->registers);
    tracee->thread_pointer = words[FS_BASE];
    tracee->call = (int64_t)words[ORIG_RAX];
    tracee->result = (int64_t)words[RAX];
    tracee->arguments[0] = words[RDI];
    tracee->arguments[1] = words[RSI];
    tracee->arguments[2] = words[RDX];
    return true;
}

void cpu_set_tracee_result(int32_t tid, int64_t result)
{
    enum { PTRACE_WRITE_REGISTER = 6 };
    cpu_syscall(SYS_ptrace, PTRACE_WRITE_REGISTER, tid, RAX * sizeof(uint64_t), result, 0, 0);
}

/* ax, bx, cx, dx, si, di, bp, sp and ip; then r8 to r15. */
uint64_t cpu_perf_register_mask(void)
{
    return 0xff01ff;
}

void cpu_registers_from_perf(const uint64_t *values, struct cpu_registers *registers)
{
    static const uint8_t places[] = {0, 3, 2, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16};
    gather(values, places, values[8], registers);
}
