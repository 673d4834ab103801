#include "cpu.h"

/* What is left is at most a call to a debugger's hook, and then "add sp, sp, xN". GCC shares that
 * epilogue with the function's plain return, so any branch on the way rules it out. */
bool cpu_is_about_to_resume(const struct cpu_reader *code, uint64_t pc)
{
    uint32_t word;
    unsigned calls = 0;
    for (unsigned count = 0; count < 64 && code->read(code->data, pc, &word, 4); count++) {
        bool is_jump = word >> 26 == 0x05, is_call = word >> 26 == 0x25;
        if ((word & 0xffe0ffff) == 0x8b2063ff)
            return true;
        if (is_call ? ++calls > 1
                    : word >> 24 == 0x54 || (word >> 26 & 0x1f) == 0x0d || word >> 25 == 0x6b)
            break;
        pc += is_jump ? (uint64_t)((int64_t)((uint64_t)word << 38) >> 36) : 4;
    }
    return false;
}
