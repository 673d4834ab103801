/* Prologues, epilogues and many builtins leave the frame pointer as their caller's, and to follow
 * it would hide that caller. So we run the code forward on a copy of the registers, until it shows
 * whether it has a frame. */
#include "cpu_instruction.h"
#include "os/handler/hash.h"
#include "runtimes/v8/handler/frame.h"
#include "walk_reader.h"

enum {
    MAX_STORES = 12,
    MAX_PATHS = 6,
    MAX_TARGETS = 48,
    MAX_BUILTIN_STEPS = 400,
    MAX_GENERATED_STEPS = 40, /* whose prologues and epilogues are short */
    STEP_WORK = 16,
    CODE_WINDOW = 512,
    KNOWN_PCS = 8192
};

/* Where a path's stack goes on once its sp is not known. Nothing can be read there. */
static const uint64_t unknown_stack = UINT64_C(1) << 60;

/* Hashes of the pcs in builtins that have a frame. */
static _Atomic uint64_t framed[KNOWN_PCS];

/* One way through the code. A value of 0 is an unknown one. */
struct path {
    uint64_t pc, registers[EFFECT_REGISTER_COUNT];
    struct {
        uint64_t address, value;
    } stores[MAX_STORES];
    uint32_t store_count;
};

struct search {
    struct v8_view *view;
    const struct sigwalk_cursor *start;
    struct sigwalk_cursor *caller;
    struct sigwalk_cursor tail_caller; /* if an indirect jump was a tail call */
    uint32_t steps, path_count, target_count;
    uint64_t targets[MAX_TARGETS];
    struct path paths[MAX_PATHS];
    struct sigwalk_range copied;
    uint8_t code[CODE_WINDOW];
};

enum { GO_ON = -1, DEAD_END = -2 }; /* in place of a shape */

static uint64_t load(const struct search *search, const struct path *path, uint64_t address)
{
    for (uint32_t i = path->store_count; i > 0 && path->store_count - i < MAX_STORES; i--)
        if (path->stores[(i - 1) % MAX_STORES].address == address)
            return path->stores[(i - 1) % MAX_STORES].value;
    /* Only the stack can hold a return address. */
    bool is_near = address - search->start->sp < 1 << 20;
    return is_near && path->store_count <= MAX_STORES ? v8_word(search->view, address) : 0;
}

static void apply(const struct search *search, struct path *path, const struct effect *effect)
{
    uint64_t base = path->registers[effect->base], *result = &path->registers[effect->reg];
    uint64_t sum = base ? base + (uint64_t)effect->value : 0;
    if (effect->kind == EFFECT_STORE && sum) {
        path->stores[path->store_count % MAX_STORES].address = sum;
        path->stores[path->store_count++ % MAX_STORES].value = *result;
    } else if (effect->kind != EFFECT_STORE && effect->reg < REGISTER_ZERO) {
        *result = effect->kind == EFFECT_ADD   ? sum
                  : effect->kind == EFFECT_AND ? base & (uint64_t)effect->value
                                               : load(search, path, sum);
    }
    if (!path->registers[CPU_SP])
        path->registers[CPU_SP] = unknown_stack;
}

static bool set_caller(const struct search *search, uint64_t pc, uint64_t sp,
                       struct sigwalk_cursor *caller)
{
    const struct sigwalk_cursor *start = search->start;
    bool is_known = sp >= start->sp && sp < unknown_stack / 2;
    *caller = (struct sigwalk_cursor){
        start->size, cpu_strip_return_address(pc), is_known ? sp : start->sp, start->fp, 0, 0};
    return pc;
}

/* It may also be a switch, so this counts only if no other path says more. */
static void note_indirect_jump(struct search *search, const struct path *path)
{
    uint64_t sp = path->registers[CPU_SP];
    if (!search->tail_caller.pc)
        set_caller(search, CPU_HAS_LINK ? path->registers[CPU_LINK] : load(search, path, sp),
                   CPU_HAS_LINK ? sp : sp + V8_WORD, &search->tail_caller);
}

static bool is_new_target(struct search *search, uint64_t target)
{
    for (uint32_t i = 0; i < search->target_count; i++)
        if (search->targets[i] == target)
            return false;
    if (search->target_count < MAX_TARGETS)
        search->targets[search->target_count++] = target;
    return true;
}

static int follow_call(struct search *search, struct path *path, uint64_t target)
{
    enum builtin_role role = v8_builtin_at(search->view, target).role;
    uint64_t sp = path->registers[CPU_SP];
    if (role != BUILTIN_PROLOGUE)
        return role == BUILTIN_BARRIER ? GO_ON : SHAPE_FRAMED;
    return set_caller(search, load(search, path, sp), sp + V8_WORD, search->caller)
               ? SHAPE_BEFORE_FRAME
               : DEAD_END;
}

static int follow_flow(struct search *search, struct path *path, const struct instruction *next)
{
    switch (next->flow) {
    case FLOW_NEXT:
        return GO_ON;
    case FLOW_BRANCH:
        if (search->path_count < MAX_PATHS && is_new_target(search, next->target)) {
            search->paths[search->path_count] = *path;
            search->paths[search->path_count++].pc = next->target;
        }
        return GO_ON;
    case FLOW_JUMP:
        path->pc = next->target;
        return is_new_target(search, next->target) ? GO_ON : DEAD_END;
    case FLOW_CALL:
        /* An indirect call has no target. */
        return next->target == path->pc ? SHAPE_FRAMED : follow_call(search, path, next->target);
    case FLOW_RETURN:
        return set_caller(search, path->registers[next->via], path->registers[CPU_SP],
                          search->caller)
                   ? SHAPE_FRAMELESS
                   : DEAD_END;
    case FLOW_JUMP_REGISTER:
    case FLOW_JUMP_MEMORY:
        note_indirect_jump(search, path);
        return DEAD_END;
    default:
        return DEAD_END;
    }
}

/* NULL if the instruction cannot be read. */
static const uint8_t *code_at(struct search *search, uint64_t pc)
{
    enum { PAGE = 4096 };
    if (pc < search->copied.start || pc >= search->copied.end ||
        search->copied.end - pc < MAX_INSTRUCTION_SIZE) {
        uint64_t size = PAGE - pc % PAGE;
        size = size > CODE_WINDOW            ? CODE_WINDOW
               : size < MAX_INSTRUCTION_SIZE ? MAX_INSTRUCTION_SIZE
                                             : size;
        bool is_read = sigwalk_read(search->view->walk, pc, search->code, size);
        search->copied = (struct sigwalk_range){pc, is_read ? pc + size : pc};
    }
    return is_within(search->copied, pc) ? search->code + (pc - search->copied.start) : NULL;
}

static int run_instruction(struct search *search, struct path *path)
{
    const uint8_t *code = code_at(search, path->pc);
    struct instruction next;
    if (!code)
        return DEAD_END;
    cpu_decode_instruction(code, path->pc, &next);
    path->pc += next.size;
    for (size_t i = 0; i < next.effect_count; i++) {
        const struct effect *effect = &next.effects[i];
        bool sets_fp = effect->reg == CPU_FP && effect->kind != EFFECT_STORE;
        if (sets_fp && (effect->kind != EFFECT_ADD || effect->base != CPU_SP))
            return search->steps == 1 ? SHAPE_POPPING_FRAME : SHAPE_FRAMED;
        apply(search, path, effect);
        uint64_t fp = path->registers[CPU_FP];
        if (sets_fp)
            return set_caller(search, load(search, path, fp + V8_WORD), fp + 2 * V8_WORD,
                              search->caller)
                       ? SHAPE_BEFORE_FRAME
                       : DEAD_END;
    }
    return follow_flow(search, path, &next);
}

/* Returns a shape, or DEAD_END if no path shows one. */
static int run_paths(struct search *search, uint32_t most_steps)
{
    while (search->path_count) {
        struct path path = search->paths[--search->path_count];
        int result = GO_ON;
        while (result == GO_ON && search->steps++ < most_steps)
            result = run_instruction(search, &path);
        if (result >= 0)
            return result;
    }
    return DEAD_END;
}

/* A slot that has not been written may hold an old return address, most likely into the same
 * builtin. Generated code has switches, but makes its tail calls directly. */
static bool was_tail_call(const struct search *search, struct v8_builtin builtin)
{
    const struct cpu_reader code = reader_of_walk(search->view->walk);
    uint64_t pc = search->tail_caller.pc, target;
    return builtin.role != BUILTIN_NONE && pc && cpu_follows_call(&code, pc, &target) &&
           v8_builtin_at(search->view, pc).name != builtin.name;
}

__attribute__((noinline)) static int search_shape(struct v8_run *run, struct v8_builtin builtin,
                                                  struct sigwalk_cursor *caller)
{
    const struct sigwalk_cursor *cursor = run->cursor;
    struct search search;
    search.view = run->view;
    search.start = cursor;
    search.caller = caller;
    search.tail_caller.pc = search.steps = search.target_count = 0;
    search.path_count = 1;
    search.copied = (struct sigwalk_range){0, 0};
    struct path *path = &search.paths[0];
    *path = (struct path){.pc = cursor->pc};
    for (unsigned i = 0; i < SIGWALK_REGISTER_COUNT && !run->has_moved; i++)
        if (!sigwalk_read_register(run->view->walk, i, &path->registers[i]))
            path->registers[i] = 0;
    path->registers[CPU_SP] = cursor->sp;
    path->registers[CPU_FP] = cursor->fp;
    int shape =
        run_paths(&search, builtin.role == BUILTIN_NONE ? MAX_GENERATED_STEPS : MAX_BUILTIN_STEPS);
    v8_spend(run->view, search.steps * STEP_WORK);
    if (shape != DEAD_END || !was_tail_call(&search, builtin))
        return shape;
    *caller = search.tail_caller;
    return SHAPE_FRAMELESS;
}

enum v8_shape v8_shape_find(struct v8_run *run, struct v8_builtin builtin,
                            struct sigwalk_cursor *caller)
{
    uint64_t key = hash_step(run->view->engine->module, builtin.pc);
    _Atomic uint64_t *place = &framed[key % KNOWN_PCS];
    bool may_cache = builtin.role != BUILTIN_NONE && sigwalk_walk_is_live(run->view->walk);
    if (may_cache && atomic_load_explicit(place, memory_order_relaxed) == key)
        return SHAPE_FRAMED;
    /* The interpreter's frame is whole while it calls a handler. */
    if (builtin.role == BUILTIN_INTERPRETER && !(run->cursor->flags & SIGWALK_FRAME_INTERRUPTED))
        return SHAPE_FRAMED;
    int shape = search_shape(run, builtin, caller);
    if (may_cache && shape == SHAPE_FRAMED)
        atomic_store_explicit(place, key, memory_order_relaxed);
    return shape == DEAD_END ? SHAPE_FRAMED : (enum v8_shape)shape;
}
