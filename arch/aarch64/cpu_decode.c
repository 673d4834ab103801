/* The encodings are in the Arm Architecture Reference Manual, chapter C4. */
#include "cpu_decode.h"

static unsigned field(uint32_t word, unsigned low, unsigned width)
{
    return word >> low & ((1U << width) - 1);
}

static int64_t signed_field(uint32_t word, unsigned low, unsigned width)
{
    int64_t sign = INT64_C(1) << (width - 1);
    return ((int64_t)field(word, low, width) ^ sign) - sign;
}

/* Number 31 is sp in some operands, as it is to DWARF, and zero in the others. */
static unsigned or_zero(unsigned number)
{
    return number == CPU_SP ? REGISTER_ZERO : number;
}

static void add_effect(struct instruction *in, enum effect_kind kind, unsigned reg, unsigned base,
                       int64_t value)
{
    if (reg != REGISTER_ZERO || kind == EFFECT_STORE)
        in->effects[in->effect_count++] =
            (struct effect){(uint8_t)kind, (uint8_t)reg, (uint8_t)base, value};
}

static void forget(struct instruction *in, unsigned reg)
{
    add_effect(in, EFFECT_ADD, reg, REGISTER_UNKNOWN, 0);
}

static void decode_branch(uint32_t word, uint64_t pc, struct instruction *in)
{
    int64_t distance = 0;
    if ((word & 0x7c000000) == 0x14000000) {
        in->flow = word >> 31 ? FLOW_CALL : FLOW_JUMP;
        distance = signed_field(word, 0, 26);
    } else if ((word & 0xff000000) == 0x54000000 || (word & 0x7c000000) == 0x34000000) {
        bool tests_bit = (word & 0x7e000000) == 0x36000000;
        in->flow = FLOW_BRANCH;
        distance = signed_field(word, 5, tests_bit ? 14 : 19);
    } else if ((word & 0xfe000000) == 0xd6000000) {
        static const uint8_t flows[] = {FLOW_JUMP_REGISTER, FLOW_CALL, FLOW_RETURN, FLOW_STOP};
        unsigned via = field(word, 5, 5);
        in->flow = field(word, 23, 1) ? FLOW_STOP : flows[field(word, 21, 2)];
        in->via = (uint8_t)(via == 31 ? CPU_LINK : via); /* retaa and retab */
        return;
    } else if ((word & 0xffe0001f) == 0xd4000001) { /* svc */
        forget(in, CPU_RESULT);
    } else if ((word & 0xffe00000) == 0xd5200000) { /* mrs */
        forget(in, or_zero(field(word, 0, 5)));
    } else if ((word & 0xffe00000) != 0xd5000000) { /* not a hint or a barrier */
        in->flow = FLOW_STOP;
    }
    in->target = pc + (uint64_t)distance * A64_SIZE;
}

/* A run of ones, rotated within an element that repeats to fill the word. */
static int64_t logical_immediate(uint32_t word)
{
    unsigned length = field(word, 10, 6), size = 64;
    if (!field(word, 22, 1))
        for (size = 32; size > 2 && length & size; size /= 2)
            ;
    unsigned rotation = field(word, 16, 6) & (size - 1);
    uint64_t mask = UINT64_MAX >> (63 - (length & (size - 1)));
    for (; size < 64; size *= 2)
        mask |= mask << size;
    return (int64_t)(mask >> rotation | mask << (-rotation & 63));
}

static void decode_move_wide(uint32_t word, unsigned reg, struct instruction *in)
{
    unsigned shift = 16 * field(word, 21, 2), operation = field(word, 29, 2);
    uint64_t value = (uint64_t)field(word, 5, 16) << shift;
    uint64_t width = word >> 31 ? UINT64_MAX : UINT32_MAX;
    bool keeps = operation == 3, inverts = operation == 0;
    if (keeps)
        add_effect(in, EFFECT_AND, reg, reg, (int64_t)(width & ~(UINT64_C(0xffff) << shift)));
    add_effect(in, EFFECT_ADD, reg, keeps ? reg : REGISTER_ZERO,
               (int64_t)(width & (inverts ? ~value : value)));
}

static void decode_immediate(uint32_t word, uint64_t pc, struct instruction *in)
{
    unsigned group = field(word, 23, 3), operation = field(word, 29, 2);
    unsigned reg = field(word, 0, 5), base = field(word, 5, 5);
    bool wide = word >> 31;
    bool adds = group == 2, masks = group == 4;
    if (!(adds && !(operation & 1)) && !(masks && operation != 3))
        reg = or_zero(reg);
    if (group < 2) { /* adr and adrp */
        uint64_t distance = (uint64_t)signed_field(word, 5, 19) * 4 + operation;
        add_effect(in, EFFECT_ADD, reg, REGISTER_ZERO,
                   (int64_t)(wide ? (pc & ~UINT64_C(0xfff)) + (distance << 12) : pc + distance));
    } else if (adds && wide) {
        int64_t value = (int64_t)field(word, 10, 12) << 12 * field(word, 22, 1);
        add_effect(in, EFFECT_ADD, reg, base, operation & 2 ? -value : value);
    } else if (masks && wide && operation == 0) {
        add_effect(in, EFFECT_AND, reg, or_zero(base), logical_immediate(word));
    } else if (masks && wide && operation == 1 && base == 31) {
        add_effect(in, EFFECT_ADD, reg, REGISTER_ZERO, logical_immediate(word));
    } else if (group == 5) {
        decode_move_wide(word, reg, in);
    } else {
        forget(in, reg);
    }
}

static void decode_register(uint32_t word, struct instruction *in)
{
    unsigned reg = field(word, 0, 5);
    if ((word & 0xffe0ffe0) == 0xaa0003e0) /* mov */
        add_effect(in, EFFECT_ADD, or_zero(reg), or_zero(field(word, 16, 5)), 0);
    else if ((word & 0x3fe00000) == 0x0b200000) /* add and sub of an extended register */
        forget(in, reg);
    else if ((word & 0x1fe00000) != 0x1a400000) /* not a conditional compare */
        forget(in, or_zero(reg));
}

struct transfer {
    unsigned regs[2], count;
    int64_t offset;
    bool loads, whole_words, is_vector;
    bool moves_base, moves_after;
};

static void add_transfer(struct instruction *in, unsigned base, const struct transfer *transfer)
{
    int64_t offset = transfer->moves_after ? 0 : transfer->offset;
    /* Where a pair's first load replaces the base, the second must come first. */
    unsigned swap = transfer->loads && transfer->count == 2 && transfer->regs[0] == base;
    for (unsigned i = 0; i < transfer->count && !transfer->is_vector; i++) {
        unsigned reg = or_zero(transfer->regs[i ^ swap]);
        if (transfer->whole_words)
            add_effect(in, transfer->loads ? EFFECT_LOAD : EFFECT_STORE, reg, base,
                       offset + 8 * (i ^ swap));
        else if (transfer->loads)
            forget(in, reg);
    }
    if (transfer->moves_base)
        add_effect(in, EFFECT_ADD, base, base, transfer->offset);
}

static void describe_pair(uint32_t word, struct transfer *transfer)
{
    unsigned size = field(word, 30, 2), indexing = field(word, 23, 2);
    transfer->regs[transfer->count++] = field(word, 10, 5);
    transfer->offset = signed_field(word, 15, 7) * (4 << (transfer->is_vector ? size : size / 2));
    transfer->whole_words = size == 2;
    transfer->moves_base = indexing & 1;
    transfer->moves_after = indexing == 1;
}

static void describe_single(uint32_t word, struct transfer *transfer)
{
    unsigned size = field(word, 30, 2), operation = field(word, 22, 2);
    unsigned indexing = field(word, 10, 2);
    bool prefetches = size == 3 && operation == 2;
    transfer->loads = operation != 0 && !prefetches;
    transfer->whole_words = size == 3 && !prefetches;
    if (field(word, 24, 1)) {
        transfer->offset = (int64_t)field(word, 10, 12) << size;
    } else if (field(word, 21, 1)) { /* a register offset, or an atomic operation */
        transfer->loads |= indexing == 0;
        transfer->whole_words = false;
    } else {
        transfer->offset = signed_field(word, 12, 9);
        transfer->moves_base = indexing & 1;
        transfer->moves_after = indexing == 1;
    }
}

/* ld1 to ld4 and st1 to st4, moving their base afterwards. */
static void decode_structures(uint32_t word, unsigned base, struct instruction *in)
{
    static const uint8_t counts[16] = {4, 0, 4, 0, 3, 0, 3, 1, 2, 0, 2};
    if (field(word, 24, 1) || field(word, 16, 5) != 31)
        forget(in, base);
    else
        add_effect(in, EFFECT_ADD, base, base,
                   counts[field(word, 12, 4)] * (8 << field(word, 30, 1)));
}

static void decode_memory(uint32_t word, struct instruction *in)
{
    unsigned base = field(word, 5, 5), group = field(word, 28, 2);
    struct transfer transfer = {.regs = {field(word, 0, 5)},
                                .count = 1,
                                .loads = field(word, 22, 1),
                                .is_vector = field(word, 26, 1)};
    if (group == 3)
        describe_single(word, &transfer);
    else if (group == 2)
        describe_pair(word, &transfer);
    else if (group == 1) /* from a literal, unless it prefetches */
        transfer.loads = field(word, 30, 2) != 3;
    else if (transfer.is_vector && field(word, 23, 1))
        decode_structures(word, base, in);
    add_transfer(in, base, &transfer);
}

/* Conversions to an integer, fmov, smov and umov. */
static bool leaves_vector_unit(uint32_t word)
{
    unsigned operation = field(word, 16, 3);
    if ((word & 0x5f20fc00) == 0x1e200000)
        return operation != 2 && operation != 3 && operation != 7;
    return (word & 0xbfe0ec00) == 0x0e002c00;
}

void a64_decode(uint32_t word, uint64_t pc, struct instruction *instruction)
{
    *instruction = (struct instruction){.size = A64_SIZE, .flow = FLOW_NEXT};
    unsigned group = field(word, 25, 4);
    if ((group & 0xe) == 0x8)
        decode_immediate(word, pc, instruction);
    else if ((group & 0xe) == 0xa)
        decode_branch(word, pc, instruction);
    else if ((group & 0x5) == 0x4)
        decode_memory(word, instruction);
    else if ((group & 0x7) == 0x5)
        decode_register(word, instruction);
    else if (leaves_vector_unit(word))
        forget(instruction, or_zero(field(word, 0, 5)));
    else if ((word & 0xffa0f800) == 0x04205000) /* SVE's addvl and addpl */
        forget(instruction, field(word, 0, 5));
    else if (group < 2 || group == 3)
        instruction->flow = FLOW_STOP;
}

bool a64_decode_at(const struct cpu_reader *code, uint64_t pc, struct instruction *instruction)
{
    uint32_t word;
    if (pc % A64_SIZE || !code->read(code->data, pc, &word, sizeof word))
        return false;
    a64_decode(word, pc, instruction);
    return true;
}

bool cpu_follows_call(const struct cpu_reader *code, uint64_t pc, uint64_t *target)
{
    struct instruction before = {.flow = FLOW_STOP};
    a64_decode_at(code, pc - A64_SIZE, &before);
    *target = before.target;
    return before.flow == FLOW_CALL;
}
