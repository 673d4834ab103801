/* Where calls and jumps lead. */
#include "cpu_decode.h"

#define BTI_C 0xd503245fU

uint64_t cpu_call_destination(const struct cpu_reader *code, uint64_t pc)
{
    uint64_t target;
    return cpu_follows_call(code, pc, &target) ? target : 0;
}

/* A PLT entry begins with adrp x16, PAGE and ldr x17, [x16, OFFSET]. */
uint64_t cpu_stub_destination(const struct cpu_reader *code, uint64_t pc)
{
    struct instruction in;
    uint32_t words[2];
    uint64_t target;
    if (code->read(code->data, pc, words, sizeof words[0]) && words[0] == BTI_C)
        pc += A64_SIZE;
    if (a64_decode_at(code, pc, &in) && in.flow == FLOW_JUMP)
        return in.target;
    if (!code->read(code->data, pc, words, sizeof words) || (words[0] & 0x9f00001f) != 0x90000010 ||
        (words[1] & 0xffc003ff) != 0xf9400211)
        return 0;
    uint64_t pages = (words[0] >> 5 & 0x7ffff) << 2 | (words[0] >> 29 & 3);
    uint64_t page = (pc & ~0xfffULL) + (uint64_t)((int64_t)(pages << 43) >> 31);
    uint64_t slot = page + (uint64_t)(words[1] >> 10 & 0xfff) * sizeof target;
    return code->read(code->data, slot, &target, sizeof target) ? target : 0;
}

bool cpu_decode_jump(const struct cpu_reader *code, uint64_t pc, struct cpu_jump *jump)
{
    struct instruction in;
    if (!a64_decode_at(code, pc, &in))
        return false;
    bool is_direct = in.flow == FLOW_JUMP || in.flow == FLOW_BRANCH;
    *jump = (struct cpu_jump){
        A64_SIZE, is_direct || in.flow == FLOW_JUMP_REGISTER, in.flow == FLOW_CALL,
        in.flow == FLOW_NEXT || in.flow == FLOW_CALL || in.flow == FLOW_BRANCH,
        is_direct ? in.target : 0};
    return true;
}
