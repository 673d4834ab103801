#include "cpu_decode.h"

enum { MAX_INSTRUCTIONS = 64 };

/* What is left is at most a call to a debugger's hook, and then "add sp, sp, xN". GCC shares that
 * epilogue with the function's plain return, so any branch on the way rules it out. */
bool cpu_is_about_to_resume(const struct cpu_reader *code, uint64_t pc)
{
    uint32_t word;
    struct instruction in;
    for (unsigned count = 0, calls = 0; count < MAX_INSTRUCTIONS; count++) {
        if (!code->read(code->data, pc, &word, sizeof word))
            break;
        if ((word & 0xffe0ffff) == 0x8b2063ff)
            return true;
        a64_decode(word, pc, &in);
        if (in.flow == FLOW_CALL ? ++calls > 1 : in.flow != FLOW_NEXT && in.flow != FLOW_JUMP)
            break;
        pc = in.flow == FLOW_JUMP ? in.target : pc + A64_SIZE;
    }
    return false;
}
