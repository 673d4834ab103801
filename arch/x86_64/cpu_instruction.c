#include "cpu_instruction.h"
#include "cpu_decode.h"

enum { RBP = 6, RSP = 7 };

/* An instruction's parts, with its registers by DWARF number. */
struct encoding {
    unsigned opcode, extension;
    bool wide, in_memory, indexed;
    uint8_t reg, rm; /* `rm` is the other register, or the base of an address */
    int64_t displacement, immediate;
};

/* Bits 3 to 5 of an arithmetic opcode, or the extension of one with an immediate. */
enum { OPERATION_ADD = 0, OPERATION_AND = 4, OPERATION_SUB = 5, OPERATION_CMP = 7 };

static void add(struct instruction *out, enum effect_kind kind, uint8_t reg, uint8_t base,
                int64_t value)
{
    out->effects[out->effect_count++] = (struct effect){(uint8_t)kind, reg, base, value};
}

static void forget(struct instruction *out, uint8_t reg)
{
    add(out, EFFECT_ADD, reg, REGISTER_UNKNOWN, 0);
}

static void push(struct instruction *out, uint8_t reg)
{
    add(out, EFFECT_STORE, reg, RSP, -8);
    add(out, EFFECT_ADD, RSP, RSP, -8);
}

static void pop(struct instruction *out, uint8_t reg)
{
    add(out, EFFECT_ADD, RSP, RSP, 8);
    add(out, EFFECT_LOAD, reg, RSP, -8);
}

static uint8_t base_of(const struct encoding *in)
{
    return in->indexed ? REGISTER_UNKNOWN : in->rm;
}

static void get_operand(const struct encoding *in, struct instruction *out, uint8_t reg)
{
    add(out, in->in_memory ? EFFECT_LOAD : EFFECT_ADD, reg, base_of(in), in->displacement);
}

static void set_operand(const struct encoding *in, struct instruction *out, uint8_t reg)
{
    if (in->in_memory)
        add(out, EFFECT_STORE, reg, base_of(in), in->displacement);
    else
        add(out, EFFECT_ADD, in->rm, reg, 0);
}

static void compute_with_constant(const struct encoding *in, struct instruction *out)
{
    if (in->in_memory || in->extension == OPERATION_CMP)
        return;
    if (in->wide && in->extension == OPERATION_ADD)
        add(out, EFFECT_ADD, in->rm, in->rm, in->immediate);
    else if (in->wide && in->extension == OPERATION_SUB)
        add(out, EFFECT_ADD, in->rm, in->rm, -in->immediate);
    else if (in->wide && in->extension == OPERATION_AND)
        add(out, EFFECT_AND, in->rm, in->rm, in->immediate);
    else
        forget(out, in->rm);
}

static void compute_with_register(const struct encoding *in, struct instruction *out)
{
    if (in->opcode >> 3 == OPERATION_CMP)
        return;
    if ((in->opcode & 7) == 3)
        forget(out, in->reg);
    else if ((in->opcode & 7) == 1 && !in->in_memory)
        forget(out, in->rm);
}

static void move(const struct encoding *in, struct instruction *out)
{
    if (!in->wide) {
        if (in->opcode == 0x8b || in->opcode == 0x8d)
            forget(out, in->reg);
        else if (!in->in_memory)
            forget(out, in->rm);
    } else if (in->opcode == 0x89) {
        set_operand(in, out, in->reg);
    } else if (in->opcode == 0x8b) {
        get_operand(in, out, in->reg);
    } else if (in->opcode == 0x8d) {
        add(out, EFFECT_ADD, in->reg, base_of(in), in->displacement);
    } else {
        add(out, EFFECT_ADD, REGISTER_SCRATCH, REGISTER_ZERO, in->immediate);
        set_operand(in, out, REGISTER_SCRATCH);
    }
}

/* Opcode FF. */
static void use_operand(const struct encoding *in, struct instruction *out)
{
    if (in->extension == 2) {
        out->flow = FLOW_CALL;
    } else if (in->extension == 4) {
        out->flow = in->in_memory ? FLOW_JUMP_MEMORY : FLOW_JUMP_REGISTER;
        out->via = in->rm;
        out->needs_frame |= in->indexed;
    } else if (in->extension == 6) {
        get_operand(in, out, REGISTER_SCRATCH);
        push(out, REGISTER_SCRATCH);
    }
}

static void describe(const struct encoding *in, struct instruction *out)
{
    switch (in->opcode) {
    case 0x00 ... 0x3f:
        compute_with_register(in, out);
        break;
    case 0x50 ... 0x57:
        push(out, in->reg);
        break;
    case 0x58 ... 0x5f:
        pop(out, in->reg);
        break;
    case 0x68: /* push a constant */
    case 0x6a:
    case 0x9c: /* pushf */
        push(out, REGISTER_UNKNOWN);
        break;
    case 0x9d: /* popf */
        pop(out, REGISTER_SCRATCH);
        break;
    case 0x8f:
        pop(out, REGISTER_SCRATCH);
        set_operand(in, out, REGISTER_SCRATCH);
        break;
    case 0x81:
    case 0x83:
        compute_with_constant(in, out);
        break;
    case 0x89:
    case 0x8b:
    case 0x8d:
    case 0xc7:
        move(in, out);
        break;
    case 0xb8 ... 0xbf:
        add(out, EFFECT_ADD, in->reg, in->wide ? REGISTER_ZERO : REGISTER_UNKNOWN, in->immediate);
        break;
    case 0xc9: /* leave */
        add(out, EFFECT_ADD, RSP, RBP, 0);
        pop(out, RBP);
        out->needs_frame = true;
        break;
    case 0xc2: /* return, and drop arguments */
    case 0xc3:
        pop(out, REGISTER_SCRATCH);
        if (in->opcode == 0xc2)
            add(out, EFFECT_ADD, RSP, RSP, (uint16_t)in->immediate);
        out->flow = FLOW_RETURN;
        out->via = REGISTER_SCRATCH;
        break;
    case 0x70 ... 0x7f:
    case 0xe0 ... 0xe3:
    case 0x0f80 ... 0x0f8f:
        out->flow = FLOW_BRANCH;
        break;
    case 0xe9:
    case 0xeb:
        out->flow = FLOW_JUMP;
        break;
    case 0xe8:
        out->flow = FLOW_CALL;
        break;
    case 0xcc: /* int3 */
    case 0xf4: /* hlt */
        out->flow = FLOW_STOP;
        break;
    case 0xff:
        use_operand(in, out);
        break;
    default:
        break;
    }
}

HOT_IN_JAVA void cpu_decode_instruction(const uint8_t code[MAX_INSTRUCTION_SIZE], uint64_t pc,
                                        struct instruction *instruction)
{
    static const uint8_t dwarf_number[] = {
        0, 2, 1, 3, RSP, RBP, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15, [X86_NO_BASE] = REGISTER_UNKNOWN};
    struct x86_instruction parts;
    bool valid = x86_decode(code, X86_MAX_LENGTH, &parts);
    struct encoding encoding = {
        .opcode = parts.opcode,
        .extension = parts.reg & 7,
        .wide = parts.wide,
        .in_memory = parts.has_modrm && !parts.direct,
        .indexed = parts.indexed,
        .reg = dwarf_number[parts.reg],
        .rm = dwarf_number[parts.base],
        .displacement = parts.displacement,
        .immediate = parts.immediate,
    };
    instruction->size = (uint8_t)parts.length;
    instruction->target = pc + parts.length + (uint64_t)parts.immediate;
    instruction->flow = valid ? FLOW_NEXT : FLOW_STOP;
    instruction->via = REGISTER_UNKNOWN;
    /* The base of a vector instruction lacks its high bit. */
    instruction->needs_frame =
        encoding.in_memory && encoding.rm == RBP && parts.opcode != X86_VECTOR;
    instruction->effect_count = 0;
    if (valid)
        describe(&encoding, instruction);
}
