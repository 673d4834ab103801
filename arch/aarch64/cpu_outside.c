#include "cpu_outside.h"

#include <string.h>

/* Both give x0 to x30 and sp, which is the DWARF order, and then pc. */
void cpu_registers_from_perf(const uint64_t *values, struct cpu_registers *registers)
{
    memcpy(registers->value, values, sizeof registers->value);
    registers->pc = values[CPU_REGISTER_COUNT];
    registers->known = UINT32_MAX;
}

uint64_t cpu_perf_register_mask(void)
{
    return (UINT64_C(1) << (CPU_REGISTER_COUNT + 1)) - 1;
}

bool cpu_read_tracee(int32_t tid, struct cpu_tracee *tracee)
{
    enum { THREAD_POINTER_SET = 0x401 };
    uint64_t words[CPU_REGISTER_COUNT + 2] = {0};
    *tracee = (struct cpu_tracee){.call = -1};
    if (!cpu_read_register_set(tid, GENERAL_REGISTER_SET, words, sizeof words))
        return false;
    cpu_registers_from_perf(words, &tracee->registers);
    cpu_read_register_set(tid, THREAD_POINTER_SET, &tracee->thread_pointer, sizeof(uint64_t));
    return true;
}

void cpu_set_tracee_result(int32_t tid, int64_t result)
{
    (void)tid, (void)result;
}
