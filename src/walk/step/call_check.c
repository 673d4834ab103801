/* Whether a call can have led to a given pc. A stack is littered with the return addresses of calls
 * that have ended, and most of those called some other function. */
#include "os/handler/hash.h"
#include "walk/step/code.h"
#include "walk/step/guess.h"

enum { MAX_STUBS = 3, MAX_TAIL_CALLS = 8, SHORT_FUNCTION = 256, ENTRY_COST = 64 };
enum { MAX_INSTRUCTIONS = 3000, CACHED_VERDICTS = 512, VERDICT_MASK = 3 };

/* A hash of the call and the callee, with the verdict in its low bits. */
static _Atomic uint64_t verdicts[CACHED_VERDICTS];

/* The extent is that of its FDE, and empty if it has none. */
struct function {
    const struct module *module;
    uint64_t start, end;
};

struct call_search {
    struct sigwalk_walk *walk;
    struct function callee;
    unsigned count, instructions;
    uint64_t targets[1 + MAX_TAIL_CALLS]; /* of the call, and of the jumps that may follow it */
};

static bool holds(const struct function *function, uint64_t pc)
{
    return pc >= function->start && pc < function->end;
}

__attribute__((noinline)) static struct function function_at(struct sigwalk_walk *walk, uint64_t pc)
{
    struct module_cfi cfi;
    const struct module *module = modules_find(&walk->memory, &walk->checked, pc);
    scan_spend(walk, ENTRY_COST);
    if (module && code_find_entry(&cfi, walk, module, pc) == CFI_OK)
        return (struct function){module, cfi.entry.start, cfi.entry.end};
    return (struct function){module, 0, 0};
}

/* A jump through a register is a tail call if the frame is gone, and else a switch. */
__attribute__((noinline)) static bool has_frame(struct sigwalk_walk *walk,
                                                const struct module *module, uint64_t pc)
{
    struct module_cfi cfi;
    scan_spend(walk, ENTRY_COST);
    return code_find_row(&cfi, walk, module, pc) == CFI_OK &&
           (cfi.row.cfa_register != CPU_SP || cfi.row.cfa_offset != (CPU_HAS_LINK ? 0 : 8));
}

static uint64_t skip_stubs(struct sigwalk_walk *walk, uint64_t target,
                           const struct function *callee)
{
    struct cpu_reader code = code_reader(walk);
    for (unsigned count = 0; count < MAX_STUBS && !holds(callee, target); count++) {
        uint64_t next = cpu_stub_destination(&code, target);
        if (!next)
            break;
        target = next;
    }
    return target;
}

static bool add_target(struct call_search *search, uint64_t target)
{
    for (unsigned i = 0; i < search->count; i++)
        if (search->targets[i] == target)
            return true;
    if (search->count == sizeof search->targets / sizeof search->targets[0])
        return false;
    search->targets[search->count++] = target;
    return true;
}

/* Adds the places that the function jumps to. False if they cannot all be told. Interpreters jump
 * into generated code, and other languages' entry stubs into their own, with a frame in place. */
static bool add_exits(struct call_search *search, const struct function *function)
{
    struct cpu_reader code = code_reader(search->walk);
    struct cpu_jump jump;
    bool is_stub = function->end - function->start < SHORT_FUNCTION;
    bool may_keep_frame = !search->callee.module || (is_stub && !search->callee.end);
    for (uint64_t pc = function->start; pc < function->end; pc += jump.length) {
        if (++search->instructions > MAX_INSTRUCTIONS || !cpu_decode_jump(&code, pc, &jump))
            return false;
        if (!jump.is_jump || holds(function, jump.target))
            continue;
        if (jump.target ? !add_target(search, jump.target)
                        : may_keep_frame || !has_frame(search->walk, function->module, pc))
            return false;
    }
    return true;
}

static enum call_verdict follow_call(struct call_search *search)
{
    const struct function *callee = &search->callee;
    for (unsigned i = 0; i < search->count; i++) {
        uint64_t target = skip_stubs(search->walk, search->targets[i], callee);
        if (holds(callee, target))
            return CALL_CERTAIN;
        struct function function = function_at(search->walk, target);
        /* With no FDE on either side, the two may be one function. */
        bool may_be_callee =
            !function.end && !callee->end && (function.module == callee->module || !callee->module);
        if (may_be_callee || !add_exits(search, &function))
            return CALL_POSSIBLE;
    }
    return CALL_IMPOSSIBLE;
}

static uint64_t key_of(const struct module *module, uint64_t pc)
{
    return module ? pc + module->key_offset : 0;
}

enum call_verdict call_check(struct sigwalk_walk *walk, uint64_t return_address, uint64_t callee_pc)
{
    const struct module *caller = modules_find(&walk->memory, &walk->checked, return_address - 1);
    const struct module *callee = modules_find(&walk->memory, &walk->checked, callee_pc);
    uint64_t key =
        hash_step(hash_step(1, key_of(caller, return_address)), key_of(callee, callee_pc));
    _Atomic uint64_t *place = &verdicts[(key >> 32) % CACHED_VERDICTS];
    uint64_t cached = atomic_load_explicit(place, memory_order_relaxed);
    if (caller && (cached ^ key) <= VERDICT_MASK)
        return (enum call_verdict)(cached & VERDICT_MASK);

    struct cpu_reader code = code_reader(walk);
    struct call_search search = {.walk = walk, .count = 1};
    enum call_verdict verdict = CALL_POSSIBLE;
    if ((search.targets[0] = cpu_call_destination(&code, return_address))) {
        search.callee = function_at(walk, callee_pc);
        verdict = follow_call(&search);
    }
    scan_spend(walk, search.instructions);
    atomic_store_explicit(place, (key & ~(uint64_t)VERDICT_MASK) | verdict, memory_order_relaxed);
    return verdict;
}
