#include "trace/java/classfile/instruction.h"

static const uint8_t lengths[JVM_OPC_MAX + 1] = JVM_OPCODE_LENGTH_INITIALIZER;

/* `operands` is a copy, so this only looks ahead. */
static size_t operands_size(uint32_t opcode, struct byte_reader operands)
{
    if (opcode == JVM_OPC_wide)
        return take_number(&operands, 1) == JVM_OPC_iinc ? 5 : 3;
    if (opcode != JVM_OPC_tableswitch && opcode != JVM_OPC_lookupswitch)
        return opcode <= JVM_OPC_MAX ? lengths[opcode] - 1u : SIZE_MAX;
    take_part(&operands, 4); /* the default */
    size_t first = take_number(&operands, 4);
    if (opcode == JVM_OPC_lookupswitch)
        return 8 + 8 * first;
    return 16 + 4 * (size_t)(uint32_t)(take_number(&operands, 4) - first);
}

bool next_instruction(struct byte_reader *code, struct instruction *instruction)
{
    if (code->at == code->size)
        return false;
    instruction->pc = code->at;
    instruction->opcode = take_number(code, 1);
    if (instruction->opcode == JVM_OPC_tableswitch || instruction->opcode == JVM_OPC_lookupswitch)
        take_part(code, -code->at % 4);
    instruction->operands = take_part(code, operands_size(instruction->opcode, *code));
    return !code->failed;
}

size_t instruction_index(const struct instruction *instruction)
{
    struct byte_reader operands = instruction->operands;
    return take_number(&operands, 2);
}

bool is_indirect_call(const struct pool *pool, const struct instruction *instruction)
{
    static const char *const calls[][2] = {
        {"java/lang/reflect/Method", "invoke"},
        {"java/lang/reflect/Constructor", "newInstance"},
        {"java/lang/Class", "newInstance"},
        {"java/lang/invoke/MethodHandle", "invoke"},
        {"java/lang/invoke/MethodHandle", "invokeExact"},
        {"java/lang/invoke/MethodHandle", "invokeWithArguments"},
    };
    if (instruction->opcode != JVM_OPC_invokevirtual)
        return false;
    struct member callee = pool_member(pool, instruction_index(instruction));
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        if (text_is(callee.holder, calls[i][0]) && text_is(callee.name, calls[i][1]))
            return true;
    return false;
}
