/* The lengths and fields of x86-64 instructions. */
#ifndef CPU_DECODE_H
#define CPU_DECODE_H

#include "cpu.h"

enum { X86_MAX_LENGTH = 15, X86_RSP = 4, X86_RBP = 5, X86_NO_BASE = 16 };

/* Opcodes carry their map: 0x0f05 is syscall. VEX and EVEX instructions all count as this. */
enum { X86_VECTOR = 0xffff };

struct x86_instruction {
    unsigned length;
    unsigned opcode;
    bool wide;     /* REX.W */
    bool repeated; /* has an F2 or F3 prefix */
    bool has_modrm;
    bool direct;   /* `base` is a register operand, not an address */
    bool indexed;  /* the address has an index register */
    unsigned reg;  /* ModRM.reg, or the register in the opcode's low bits */
    unsigned base; /* by encoding number, not DWARF number */
    bool pc_relative;
    unsigned displacement_at; /* among the instruction's bytes */
    int64_t displacement, immediate;
};

/* False when `size` bytes do not hold an instruction. */
bool x86_decode(const uint8_t *bytes, size_t size, struct x86_instruction *instruction);

bool x86_decode_at(const struct cpu_reader *code, uint64_t pc, struct x86_instruction *instruction);

static inline bool x86_is_call(const struct x86_instruction *instruction)
{
    return instruction->opcode == 0xe8 ||
           (instruction->opcode == 0xff && (instruction->reg & 7) == 2);
}

static inline bool x86_is_jump(const struct x86_instruction *instruction)
{
    return instruction->opcode == 0xe9 || instruction->opcode == 0xeb;
}

static inline bool x86_is_indirect_jump(const struct x86_instruction *instruction)
{
    return instruction->opcode == 0xff && (instruction->reg & 7) == 4;
}

/* A conditional jump. */
static inline bool x86_is_branch(const struct x86_instruction *instruction)
{
    unsigned opcode = instruction->opcode;
    return (opcode & ~0xfU) == 0x70 || (opcode & ~0xfU) == 0x0f80 || (opcode & ~3U) == 0xe0;
}

#endif
