/* Frame shapes read from the instructions, for code with no CFI. */
#include "cpu_effects.h"

#include <string.h>

enum { MAX_INSTRUCTIONS = 1024, MAX_BRANCHES = 24, MAX_FRAME = 1 << 24 };

/* One way through the code. Offsets are from the sp, or the fp, that the frame had at the start. */
struct path {
    uint64_t pc;
    int32_t sp;
    int32_t saved_fp;   /* where rbp was reloaded from, if `fp_loaded` */
    int32_t pushed_fp;  /* where this path pushed rbp, if `fp_pushed` */
    int32_t fp;         /* where this path pointed rbp, if `fp_set` */
    uint8_t call_phase; /* sp % 16 at the last call, if `in_call` */
    bool from_fp, fp_loaded, fp_pushed, fp_set, in_call;
};

#include "cpu_search.h"

static bool take_sp_from_fp(struct path *path, int64_t displacement)
{
    if (path->fp_loaded || displacement < -MAX_FRAME || displacement > MAX_FRAME)
        return false;
    if (!path->fp_set) {
        path->from_fp = true;
        path->in_call = path->fp_pushed = false;
    }
    path->sp = (path->fp_set ? path->fp : 0) + (int32_t)displacement;
    return true;
}

static void pop_fp(struct path *path)
{
    if (!path->fp_pushed || path->pushed_fp != path->sp) {
        path->fp_loaded = true;
        path->saved_fp = path->sp;
    }
    path->fp_pushed = path->fp_set = false;
}

static bool track_stack(struct path *path, const struct x86_instruction *in)
{
    bool leaves = in->opcode == 0xc9;
    if (leaves || copies(in, X86_RBP, X86_RSP)) {
        if (!take_sp_from_fp(path, in->displacement))
            return false;
    } else if (loses_sp(in)) {
        return false;
    }
    if (leaves || (in->opcode == 0x5d && in->reg == X86_RBP))
        pop_fp(path);
    int64_t sp = path->sp + (leaves ? 8 : sp_change(in));
    if (sp < -MAX_FRAME || sp > MAX_FRAME)
        return false;
    path->sp = (int32_t)sp;
    if (in->opcode == 0x55 && in->reg == X86_RBP && !path->fp_pushed) {
        path->fp_pushed = true;
        path->pushed_fp = path->sp;
    } else if (copies(in, X86_RSP, X86_RBP) && !in->displacement) {
        path->fp_set = true;
        path->fp = path->sp;
    }
    return true;
}

/* Calls are made with sp a multiple of 16, so a path that runs past a call that never returns and
 * into the next function comes to its return out of step. */
static enum outcome at_return(const struct path *path, struct cpu_frame_shape *shape)
{
    bool in_step = !path->in_call || ((path->sp - path->call_phase) & 15) == 8;
    if (!in_step || path->sp < 0 || path->fp_set)
        return DEAD_END;
    int64_t cfa = path->sp + 8;
    *shape = (struct cpu_frame_shape){path->from_fp, cfa, -8,
                                      path->fp_loaded ? path->saved_fp - cfa : 0, false};
    return RETURNS;
}

/* The jump in a PLT's header, after the pushes of the entry and of the header itself. */
static bool enters_resolver(const struct cpu_reader *code, uint64_t pc)
{
    struct x86_instruction push;
    return x86_decode_at(code, pc - 6, &push) && push.length == 6 && push.opcode == 0xff &&
           push.reg == 6 && push.pc_relative;
}

static enum outcome follow(const struct cpu_reader *code, struct search *search, struct path *path,
                           struct cpu_frame_shape *shape)
{
    struct x86_instruction in;
    uint64_t pc = path->pc;
    if (!x86_decode_at(code, pc, &in) || is_trap(in.opcode) || !track_stack(path, &in))
        return DEAD_END;
    path->pc += in.length;
    uint64_t target = path->pc + (uint64_t)in.immediate;
    if (in.opcode == 0xc3)
        return at_return(path, shape);
    if (x86_is_call(&in)) {
        search->assumed = true;
        if (!path->in_call)
            path->call_phase = (uint8_t)(path->sp & 15);
        path->in_call = true;
    } else if (x86_is_indirect_jump(&in)) {
        /* Through the GOT it is a tail call; through a register or a table it may be a switch. */
        if (!in.pc_relative)
            return DEAD_END;
        path->sp += enters_resolver(code, pc) ? 16 : 0;
        return at_return(path, shape);
    } else if (x86_is_jump(&in)) {
        return take_jump(search, path, target);
    } else if (x86_is_branch(&in)) {
        defer_branch(search, path, target);
    }
    return GO_ON;
}

/* No function starts by freeing its frame, so a call that this follows is one that returns. V8's
 * collector runs under such assembly. */
static bool only_returns(const struct cpu_reader *code, uint64_t pc)
{
    uint8_t bytes[6]; /* add $N, %rsp; pop %rbp; ret */
    return code->read(code->data, pc, bytes, sizeof bytes) &&
           memcmp(bytes, "\x48\x83\xc4", 3) == 0 && memcmp(bytes + 4, "\x5d\xc3", 2) == 0;
}

bool cpu_shape_from_code(const struct cpu_reader *code, uint64_t pc, bool in_call,
                         struct cpu_frame_shape *shape)
{
    struct path path = {.pc = pc, .in_call = in_call};
    return search_for_return(code, &path, in_call && !only_returns(code, pc), MAX_INSTRUCTIONS,
                             shape);
}

bool cpu_frame_pointer_height(const struct cpu_reader *code, uint64_t start, uint64_t pc,
                              uint64_t *height)
{
    struct x86_instruction in;
    bool fp_set = false;
    int64_t sp = 0;
    for (unsigned count = 0; count < MAX_INSTRUCTIONS && start < pc; count++) {
        if (!x86_decode_at(code, start, &in) || loses_sp(&in))
            return false;
        if (x86_is_call(&in) || x86_is_jump(&in) || (fp_set && x86_is_branch(&in)))
            break;
        if (fp_set)
            sp += sp_change(&in);
        fp_set |= copies(&in, X86_RSP, X86_RBP);
        start += in.length;
    }
    *height = (uint64_t)-sp;
    return fp_set && sp <= 0;
}

/* What is left is at most a call to a debugger's hook, and then a run to an indirect jump. */
bool cpu_is_about_to_resume(const struct cpu_reader *code, uint64_t pc)
{
    struct x86_instruction in;
    bool may_call = true;
    for (unsigned count = 0; count < 64 && x86_decode_at(code, pc, &in); count++, pc += in.length) {
        if (x86_is_indirect_jump(&in))
            return true;
        if (in.opcode == 0xc3 || (x86_is_call(&in) && !may_call))
            break;
        pc += x86_is_jump(&in) ? (uint64_t)in.immediate : 0;
        may_call &= !x86_is_call(&in) && !x86_is_branch(&in);
    }
    return false;
}
