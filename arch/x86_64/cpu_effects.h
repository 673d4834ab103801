/* What instructions do to the stack pointer. */
#ifndef CPU_EFFECTS_H
#define CPU_EFFECTS_H

#include "cpu_decode.h"

static inline bool is_trap(unsigned opcode)
{
    return opcode == 0xcc || opcode == 0xf4 || opcode == 0x0f0b;
}

/* Whether the instruction is "mov %from, %to" or "lea N(%from), %to". */
static inline bool copies(const struct x86_instruction *in, unsigned from, unsigned to)
{
    if (!in->wide || in->indexed)
        return false;
    if (in->opcode == 0x89)
        return in->direct && in->reg == from && in->base == to;
    return in->opcode == (in->direct ? 0x8bU : 0x8dU) && in->reg == to && in->base == from;
}

/* What a push, a pop or simple arithmetic adds to rsp. */
static inline int64_t sp_change(const struct x86_instruction *in)
{
    unsigned opcode = in->opcode, group = in->reg & 7;
    if ((opcode & ~7U) == 0x50 || opcode == 0x68 || opcode == 0x6a || opcode == 0x9c ||
        (opcode == 0xff && group == 6))
        return -8;
    if (((opcode & ~7U) == 0x58 && in->reg != X86_RSP) || opcode == 0x8f || opcode == 0x9d)
        return 8;
    if ((opcode == 0x81 || opcode == 0x83) && in->direct && in->base == X86_RSP && in->wide)
        return group == 0 ? in->immediate : group == 5 ? -in->immediate : 0;
    return copies(in, X86_RSP, X86_RSP) ? in->displacement : 0;
}

/* Whether the instruction gives rsp a value that cannot be told from the code. */
static inline bool loses_sp(const struct x86_instruction *in)
{
    unsigned opcode = in->opcode;
    if (opcode == 0x5c || opcode == 0xc8)
        return opcode == 0xc8 || in->reg == X86_RSP;
    if (!in->wide || !in->has_modrm || sp_change(in))
        return false;
    bool arithmetic = opcode < 0x38;
    if (in->reg == X86_RSP && (opcode == 0x8b || opcode == 0x8d || (arithmetic && opcode & 2)))
        return true;
    return in->direct && in->base == X86_RSP &&
           (opcode == 0x89 || opcode == 0x87 || (arithmetic && !(opcode & 2)) ||
            ((opcode == 0x81 || opcode == 0x83) && (in->reg & 7) != 7));
}

#endif
