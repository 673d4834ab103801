/* Finds the return address of assembly that realigns its stack, by running the moves of its stack
 * pointer with the values that the frame has. */
#include "cpu_effects.h"

enum { MAX_BRANCHES = 8, NO_REGISTER = X86_NO_BASE };

struct frame {
    const struct cpu_reader *stack;
    const struct cpu_registers *registers;
    bool skips_ahead; /* takes every forward branch, and no other */
};

struct path {
    uint64_t pc, sp; /* an sp of 0 is an unknown one */
    uint64_t copy;   /* of the sp, which this path has put in `copy_register` */
    unsigned copy_register;
    const struct frame *frame;
};

#include "cpu_search.h"

/* Any other register is taken to be unchanged since the frame was seen. */
static uint64_t value_of(const struct path *path, unsigned reg)
{
    static const uint8_t dwarf_numbers[] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
    const struct cpu_registers *registers = path->frame->registers;
    if (reg == NO_REGISTER)
        return 0;
    if (reg == X86_RSP || reg == path->copy_register)
        return reg == X86_RSP ? path->sp : path->copy;
    return registers->known >> dwarf_numbers[reg] & 1 ? registers->value[dwarf_numbers[reg]] : 0;
}

static uint64_t displaced(uint64_t value, int64_t distance)
{
    return value ? value + (uint64_t)distance : 0;
}

static uint64_t next_sp(const struct path *path, const struct x86_instruction *in)
{
    const struct cpu_reader *stack = path->frame->stack;
    if (in->opcode == 0xc9)
        return displaced(value_of(path, X86_RBP), 8);
    if (!loses_sp(in))
        return displaced(path->sp, sp_change(in));
    if (copies(in, in->reg, X86_RSP) && in->opcode == 0x89)
        return value_of(path, in->reg);
    uint64_t address = displaced(value_of(path, in->base), in->displacement), loaded;
    if (copies(in, in->base, X86_RSP))
        return address;
    bool is_load = in->opcode == 0x8b && !in->indexed && address;
    return is_load && stack->read(stack->data, address, &loaded, sizeof loaded) ? loaded : 0;
}

static enum outcome follow(const struct cpu_reader *code, struct search *search, struct path *path,
                           struct cpu_frame_shape *shape)
{
    struct x86_instruction in;
    if (!x86_decode_at(code, path->pc, &in) || is_trap(in.opcode))
        return DEAD_END;
    if (in.opcode == 0xc3) {
        *shape = (struct cpu_frame_shape){.cfa_offset = (int64_t)path->sp};
        return path->sp ? RETURNS : DEAD_END;
    }
    unsigned to = in.opcode == 0x89 ? in.base : in.reg;
    if (to != X86_RSP && copies(&in, X86_RSP, to) && path->copy_register == NO_REGISTER) {
        path->copy = displaced(path->sp, in.displacement);
        path->copy_register = to;
    }
    path->sp = next_sp(path, &in);
    path->pc += in.length;
    if (x86_is_jump(&in))
        return take_jump(search, path, path->pc + (uint64_t)in.immediate);
    if (!x86_is_branch(&in))
        return GO_ON;
    if (!path->frame->skips_ahead)
        defer_branch(search, path, path->pc + (uint64_t)in.immediate);
    else if (in.immediate > 0)
        path->pc += (uint64_t)in.immediate;
    return GO_ON;
}

uint64_t cpu_guess_return_slot(const struct cpu_reader *code, const struct cpu_reader *stack,
                               const struct cpu_registers *registers, unsigned most_instructions)
{
    /* In a large kernel, the search can lose its way among the loops. */
    for (int skips_ahead = 0; skips_ahead < 2; skips_ahead++) {
        struct frame frame = {stack, registers, skips_ahead};
        struct path path = {registers->pc, registers->value[CPU_SP], 0, NO_REGISTER, &frame};
        struct cpu_frame_shape shape;
        if (search_for_return(code, &path, false, most_instructions, &shape))
            return (uint64_t)shape.cfa_offset;
    }
    return 0;
}
