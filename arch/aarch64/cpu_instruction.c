#include "cpu_decode.h"

#include <string.h>

enum { DISPATCH_TABLE = 21 };

static bool needs_frame(uint32_t word)
{
    unsigned base = word >> 5 & 31;
    bool uses_memory = (word & 0x2a000000) == 0x28000000;
    bool leaves = word == 0x910003bf; /* mov sp, x29 */
    return leaves || (uses_memory && (base == CPU_FP || base == DISPATCH_TABLE));
}

HOT_IN_JAVA void cpu_decode_instruction(const uint8_t code[MAX_INSTRUCTION_SIZE], uint64_t pc,
                                        struct instruction *instruction)
{
    uint32_t word;
    memcpy(&word, code, sizeof word);
    a64_decode(word, pc, instruction);
    instruction->needs_frame = needs_frame(word);
}
