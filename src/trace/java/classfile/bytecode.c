/* Copies a method's instructions, with probes between them and with jumps moved to match. */
#include "trace/java/classfile/code.h"
#include "trace/java/classfile/instruction.h"

#include <string.h>

enum { MAX_PARAMETERS = 255 };

struct pass {
    struct code *code;
    struct byte_writer *out;
    bool final; /* the first pass only finds where everything goes */
};

void give_up(struct code *code, enum rewrite_result why)
{
    if (code->result == REWRITE_DONE)
        code->result = why;
}

struct placement placement_of(struct code *code, size_t pc)
{
    if (pc <= code->bytecode.size && code->placements[pc].start != 0)
        return code->placements[pc];
    give_up(code, REWRITE_MALFORMED);
    return (struct placement){0};
}

static void put_local_access(struct byte_writer *out, size_t opcode, size_t local)
{
    bool wide = local > UINT8_MAX;
    if (wide)
        put_number(out, JVM_OPC_wide, 1);
    put_number(out, opcode, 1);
    put_number(out, local, wide ? 2 : 1);
}

static void put_call(const struct pass *pass, enum probe probe)
{
    put_number(pass->out, JVM_OPC_invokestatic, 1);
    put_number(pass->out, pass->code->context->probes[probe], 2);
}

static void put_node_probe(const struct pass *pass, enum probe probe)
{
    put_local_access(pass->out, JVM_OPC_aload, pass->code->node);
    put_call(pass, probe);
}

/* Shows the probe the call's receiver, which lies under the arguments. These wait in spare
 * locals, which no stack map need mention because nothing jumps into the sequence. */
static void put_reach_probe(const struct pass *pass, struct text descriptor)
{
    static const char types[] = "IJFDL"; /* in the order of the load and store opcodes */
    size_t kinds[MAX_PARAMETERS], locals[MAX_PARAMETERS], count = 0, used = 0, at = 0;
    for (char type; count < MAX_PARAMETERS && (type = next_parameter(descriptor, &at)); count++) {
        kinds[count] = (size_t)(strchr(types, type) - types);
        locals[count] = pass->code->node + 1 + used;
        used += type == 'J' || type == 'D' ? 2 : 1;
    }
    if (used > pass->code->spill_size)
        pass->code->spill_size = used;
    for (size_t i = count; i-- > 0;)
        put_local_access(pass->out, JVM_OPC_istore + kinds[i], locals[i]);
    put_number(pass->out, JVM_OPC_dup, 1);
    put_call(pass, PROBE_REACH);
    for (size_t i = 0; i < count; i++)
        put_local_access(pass->out, JVM_OPC_iload + kinds[i], locals[i]);
}

static void move_jump(const struct pass *pass, struct instruction *instruction, size_t width)
{
    uint32_t old = take_number(&instruction->operands, width);
    int64_t distance = width == 2 ? (int16_t)old : (int32_t)old;
    if (pass->final) {
        distance = (int64_t)placement_of(pass->code, instruction->pc + (size_t)distance).start -
                   pass->code->placements[instruction->pc].instruction;
        if (width == 2 && distance != (int16_t)distance)
            give_up(pass->code, REWRITE_TOO_LARGE);
    }
    put_number(pass->out, (size_t)distance, width);
}

static void copy_switch(const struct pass *pass, struct instruction *instruction)
{
    struct byte_reader *operands = &instruction->operands;
    bool is_table = instruction->opcode == JVM_OPC_tableswitch;
    put_number(pass->out, 0, -pass->out->size % 4);
    for (size_t word = 0; word < operands->size / 4; word++) {
        /* A table is default, low, high, jumps; a lookup is default, count, then key and jump. */
        if (word == 0 || (word >= 3 && (is_table || word % 2 == 1)))
            move_jump(pass, instruction, 4);
        else
            put_number(pass->out, take_number(operands, 4), 4);
    }
}

static void copy_instruction(const struct pass *pass, struct instruction *instruction)
{
    uint32_t opcode = instruction->opcode;
    put_number(pass->out, opcode, 1);
    if (opcode == JVM_OPC_tableswitch || opcode == JVM_OPC_lookupswitch)
        copy_switch(pass, instruction);
    else if ((opcode >= JVM_OPC_ifeq && opcode <= JVM_OPC_jsr) || opcode >= JVM_OPC_ifnull)
        move_jump(pass, instruction, instruction->operands.size);
    else
        put_bytes(pass->out, instruction->operands.bytes, instruction->operands.size);
}

static void probe_instruction(const struct pass *pass, struct instruction *instruction)
{
    struct code *code = pass->code;
    const struct pool *pool = &code->context->pool;
    struct placement *placement = &code->placements[instruction->pc];
    /* Object's constructor cannot throw, and so needs no probes. */
    bool delegates =
        code->is_constructor && instruction->pc == code->delegation_pc &&
        !text_is(pool_member(pool, instruction_index(instruction)).holder, "java/lang/Object");

    placement->start = (uint32_t)pass->out->size;
    /* A probe that overflowed the stack in a handler that covers itself would loop for ever. */
    if (placement->catches && !placement->covers_itself)
        put_node_probe(pass, PROBE_RESUME);
    if (instruction->opcode >= JVM_OPC_ireturn && instruction->opcode <= JVM_OPC_return)
        put_node_probe(pass, PROBE_EXIT);
    else if (delegates)
        put_node_probe(pass, PROBE_DELEGATE);
    else if (is_indirect_call(pool, instruction))
        put_reach_probe(pass, pool_member(pool, instruction_index(instruction)).descriptor);

    placement->instruction = (uint32_t)pass->out->size;
    copy_instruction(pass, instruction);
    if (delegates)
        put_node_probe(pass, PROBE_RESUME);
}

static size_t put_handler(const struct pass *pass)
{
    size_t offset = pass->out->size;
    put_node_probe(pass, PROBE_THROWN);
    put_number(pass->out, JVM_OPC_athrow, 1);
    return offset;
}

static void write_pass(const struct pass *pass, size_t id_constant)
{
    struct code *code = pass->code;
    pass->out->size = 0;
    put_number(pass->out, JVM_OPC_ldc_w, 1);
    put_number(pass->out, id_constant, 2);
    put_call(pass, code->choice.root ? PROBE_ENTER_ROOT : PROBE_ENTER);
    put_local_access(pass->out, JVM_OPC_astore, code->node);

    struct byte_reader bytecode = code->bytecode;
    for (struct instruction instruction; next_instruction(&bytecode, &instruction);)
        probe_instruction(pass, &instruction);
    if (bytecode.failed)
        give_up(code, REWRITE_MALFORMED);

    code->placements[bytecode.size].start = (uint32_t)pass->out->size;
    code->handler = put_handler(pass);
    if (code->is_constructor)
        code->early_handler = put_handler(pass);
}

/* Compilers build each new object before an older one, so the call that no `new` is waiting for
 * builds `this`. The stack maps must agree. */
static void find_delegation(struct code *code)
{
    size_t unbuilt = 0, found = 0;
    struct byte_reader bytecode = code->bytecode;
    for (struct instruction instruction; next_instruction(&bytecode, &instruction);) {
        unbuilt += instruction.opcode == JVM_OPC_new;
        if (instruction.opcode != JVM_OPC_invokespecial ||
            !text_is(pool_member(&code->context->pool, instruction_index(&instruction)).name,
                     "<init>"))
            continue;
        if (unbuilt > 0) {
            unbuilt--;
        } else {
            code->delegation_pc = instruction.pc;
            found++;
        }
    }
    if (found != 1)
        give_up(code, REWRITE_ODD_CONSTRUCTOR);
}

void write_bytecode(struct code *code, struct byte_writer *out)
{
    if (code->is_constructor)
        find_delegation(code);
    size_t id_constant = add_integer(code->context, code->choice.id);
    write_pass(&(struct pass){code, out, false}, id_constant);
    write_pass(&(struct pass){code, out, true}, id_constant);
    if (out->failed || out->size > UINT16_MAX)
        give_up(code, REWRITE_TOO_LARGE);
}
