/* Steps through a method's bytecode. */
#ifndef TRACE_JAVA_CLASSFILE_INSTRUCTION_H
#define TRACE_JAVA_CLASSFILE_INSTRUCTION_H

#include "trace/java/classfile/pool.h"

#include <classfile_constants.h>

struct instruction {
    size_t pc;
    uint32_t opcode;
    struct byte_reader operands; /* without a switch's padding */
};

/* Takes the next instruction. False at the end of `code`, which is failed if it is malformed. */
bool next_instruction(struct byte_reader *code, struct instruction *instruction);

/* The constant pool index of a field access, a call or a `new`. */
size_t instruction_index(const struct instruction *instruction);

/* Whether this calls a method that only its receiver knows: by reflection or a method handle. */
bool is_indirect_call(const struct pool *pool, const struct instruction *instruction);

#endif
