/* Where calls and jumps lead. */
#include "cpu_effects.h"

enum { ENDBR = 0x0f1e, GOT_CALL_LENGTH = 6 };

/* For a call or a jump that ends at `end`. */
static uint64_t destination(const struct cpu_reader *code, const struct x86_instruction *in,
                            uint64_t end)
{
    uint64_t target;
    if (in->opcode != 0xff)
        return end + (uint64_t)in->immediate;
    return in->pc_relative &&
                   code->read(code->data, end + (uint64_t)in->displacement, &target, sizeof target)
               ? target
               : 0;
}

uint64_t cpu_call_destination(const struct cpu_reader *code, uint64_t pc)
{
    struct x86_instruction in;
    uint64_t target = 0;
    if (!cpu_follows_call(code, pc, &target) || target)
        return target;
    bool is_through_got = x86_decode_at(code, pc - GOT_CALL_LENGTH, &in) &&
                          in.length == GOT_CALL_LENGTH && x86_is_call(&in);
    return is_through_got ? destination(code, &in, pc) : 0;
}

uint64_t cpu_stub_destination(const struct cpu_reader *code, uint64_t pc)
{
    struct x86_instruction in;
    if (x86_decode_at(code, pc, &in) && in.opcode == ENDBR)
        pc += in.length;
    bool is_stub = x86_decode_at(code, pc, &in) && (x86_is_jump(&in) || x86_is_indirect_jump(&in));
    return is_stub ? destination(code, &in, pc + in.length) : 0;
}

bool cpu_decode_jump(const struct cpu_reader *code, uint64_t pc, struct cpu_jump *jump)
{
    struct x86_instruction in;
    if (!x86_decode_at(code, pc, &in))
        return false;
    jump->length = in.length;
    jump->is_jump = x86_is_jump(&in) || x86_is_branch(&in) || x86_is_indirect_jump(&in);
    jump->is_call = x86_is_call(&in);
    jump->may_run_on =
        !x86_is_jump(&in) && !x86_is_indirect_jump(&in) && in.opcode != 0xc3 && !is_trap(in.opcode);
    jump->target = jump->is_jump ? destination(code, &in, pc + in.length) : 0;
    return true;
}
