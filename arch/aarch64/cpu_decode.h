/* What A64 instructions do to the general registers, the stack and the flow of control. */
#ifndef CPU_DECODE_H
#define CPU_DECODE_H

#include "cpu.h"
#include "cpu_instruction.h"

enum { A64_SIZE = 4 };

/* Leaves `needs_frame` false. */
void a64_decode(uint32_t word, uint64_t pc, struct instruction *instruction);

bool a64_decode_at(const struct cpu_reader *code, uint64_t pc, struct instruction *instruction);

#endif
