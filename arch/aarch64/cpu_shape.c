/* Frame shapes read from the instructions, for code with no CFI. That includes every PLT. */
#include "cpu_decode.h"

enum { MAX_INSTRUCTIONS = 1024, MAX_BRANCHES = 12, MAX_FRAME = 1 << 24 };

/* A register's value, in terms of those that the frame had at the start. */
struct value {
    int32_t offset;
    uint8_t origin; /* CPU_FP, CPU_LINK, CPU_SP, or 0 when unknown */
    bool loaded;    /* it is the word at that address */
};

struct spill {
    struct value address, value;
};

/* One way through the code. Only fp, the link register and sp, which are neighbours, matter. */
struct path {
    uint64_t pc;
    struct value registers[3];
    struct spill spills[2];
};

#include "cpu_search.h"

static bool is_tracked(unsigned reg)
{
    return reg >= CPU_FP && reg <= CPU_SP;
}

static struct value value_of(const struct path *path, unsigned reg)
{
    return is_tracked(reg) ? path->registers[reg - CPU_FP] : (struct value){0};
}

static bool are_equal(struct value left, struct value right)
{
    return left.origin == right.origin && left.offset == right.offset &&
           left.loaded == right.loaded;
}

static struct value displace(struct value value, int64_t distance)
{
    if (distance == 0)
        return value;
    if (value.loaded || distance < -MAX_FRAME - value.offset || distance > MAX_FRAME - value.offset)
        return (struct value){0};
    value.offset += (int32_t)distance;
    return value;
}

static struct value load(const struct path *path, struct value address)
{
    if (!address.origin || address.loaded)
        return (struct value){0};
    for (size_t i = 0; i < 2; i++)
        if (are_equal(path->spills[i].address, address))
            return path->spills[i].value;
    address.loaded = true;
    return address;
}

static void apply(struct path *path, const struct effect *effect)
{
    if (!is_tracked(effect->reg))
        return;
    struct value *reg = &path->registers[effect->reg - CPU_FP];
    struct value operand = displace(value_of(path, effect->base), effect->value);
    if (effect->kind == EFFECT_STORE)
        path->spills[effect->reg == CPU_LINK] = (struct spill){operand, *reg};
    else if (effect->kind == EFFECT_LOAD)
        *reg = load(path, operand);
    else
        *reg = effect->kind == EFFECT_ADD ? operand : (struct value){0};
}

static struct path start_path(uint64_t pc, bool link_known)
{
    return (struct path){
        .pc = pc,
        .registers = {{.origin = CPU_FP},
                      {.origin = link_known ? CPU_LINK : 0},
                      {.origin = CPU_SP}},
    };
}

/* Where the caller's value of `reg` is: 0 for still in the register, else an offset from the CFA.
 */
static bool locate(const struct path *path, unsigned reg, int64_t *offset)
{
    struct value value = value_of(path, reg), cfa = value_of(path, CPU_SP);
    *offset = value.loaded ? value.offset - cfa.offset : 0;
    return value.loaded ? value.origin == cfa.origin && *offset < 0
                        : are_equal(value, (struct value){.origin = (uint8_t)reg});
}

/* A path that runs past a call that never returns, and into the next function, has lost the link
 * register by the time it comes to a return. */
static enum outcome at_return(const struct path *path, struct cpu_frame_shape *shape)
{
    struct value cfa = value_of(path, CPU_SP);
    shape->from_fp = cfa.origin == CPU_FP;
    shape->cfa_offset = cfa.offset;
    bool known = (shape->from_fp || cfa.origin == CPU_SP) && !cfa.loaded && cfa.offset >= 0 &&
                 locate(path, CPU_LINK, &shape->return_offset) &&
                 locate(path, CPU_FP, &shape->fp_offset);
    return known ? RETURNS : DEAD_END;
}

/* The jump in a PLT's header, which began with stp x16, x30, [sp, -16]! */
static bool enters_resolver(const struct cpu_reader *code, uint64_t pc)
{
    uint32_t word;
    return code->read(code->data, pc - 4 * A64_SIZE, &word, sizeof word) && word == 0xa9bf7bf0;
}

static enum outcome follow(const struct cpu_reader *code, struct search *search, struct path *path,
                           struct cpu_frame_shape *shape)
{
    struct instruction in;
    uint64_t pc = path->pc;
    if (!a64_decode_at(code, pc, &in))
        return DEAD_END;
    for (size_t i = 0; i < in.effect_count; i++)
        apply(path, &in.effects[i]);
    path->pc += A64_SIZE;
    switch (in.flow) {
    case FLOW_NEXT:
        return GO_ON;
    case FLOW_CALL:
        search->assumed = true;
        apply(path, &(struct effect){EFFECT_ADD, CPU_LINK, REGISTER_UNKNOWN, 0});
        return GO_ON;
    case FLOW_JUMP:
        return take_jump(search, path, in.target);
    case FLOW_BRANCH:
        defer_branch(search, path, in.target);
        return GO_ON;
    case FLOW_JUMP_REGISTER:
        /* PLTs, veneers and tail calls use x16 and x17. Through another register it is likely a
         * switch, whose first case comes next. */
        if (in.via != 16 && in.via != 17) {
            search->assumed = true;
            return GO_ON;
        }
        if (enters_resolver(code, pc))
            apply(path, &(struct effect){EFFECT_ADD, CPU_SP, CPU_SP, 16});
        return at_return(path, shape);
    default:
        return in.flow == FLOW_RETURN && in.via == CPU_LINK ? at_return(path, shape) : DEAD_END;
    }
}

bool cpu_shape_from_code(const struct cpu_reader *code, uint64_t pc, bool in_call,
                         struct cpu_frame_shape *shape)
{
    struct path path = start_path(pc, !in_call);
    return search_for_return(code, &path, in_call, MAX_INSTRUCTIONS, shape);
}

bool cpu_frame_pointer_height(const struct cpu_reader *code, uint64_t start, uint64_t pc,
                              uint64_t *height)
{
    struct path path = start_path(start, true);
    struct instruction in;
    for (unsigned count = 0; count < MAX_INSTRUCTIONS && path.pc < pc; count++) {
        if (!a64_decode_at(code, path.pc, &in))
            return false;
        bool fp_set = value_of(&path, CPU_FP).origin == CPU_SP;
        if (in.flow != FLOW_NEXT && (fp_set || in.flow != FLOW_BRANCH))
            break;
        for (size_t i = 0; i < in.effect_count; i++)
            apply(&path, &in.effects[i]);
        path.pc += A64_SIZE;
    }
    struct value fp = value_of(&path, CPU_FP), sp = value_of(&path, CPU_SP);
    *height = (uint64_t)(fp.offset - sp.offset);
    return fp.origin == CPU_SP && sp.origin == CPU_SP && !fp.loaded && fp.offset >= sp.offset;
}

/* cpu_shape_from_code() already runs past switches here. */
uint64_t cpu_guess_return_slot(const struct cpu_reader *code, const struct cpu_reader *stack,
                               const struct cpu_registers *registers, unsigned most_instructions)
{
    (void)code, (void)stack, (void)registers, (void)most_instructions;
    return 0;
}
