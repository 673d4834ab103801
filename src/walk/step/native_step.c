/* Steps out of native frames by cached rules. */
#include "walk/step/code.h"
#include "walk/step/guess.h"
#include "walk/step/runtimes.h"

static void emit(struct sigwalk_walk *walk, uint32_t module)
{
    struct walk_output *output = &walk->output;
    put_frame(output->items + output->count++ * output->item_size, output->item_size,
              walk->cursor.pc, module, walk->cursor.flags);
    walk->scan.last = (struct scanned_frame){walk->cursor.pc, walk->cursor.sp, walk->cursor.fp,
                                             walk_is_interrupted(walk)};
    walk->scan.last_count = output->count;
}

static bool read_word(struct sigwalk_walk *walk, bool is_trusted, uint64_t address, uint64_t *word)
{
    if (is_trusted && range_holds(walk->trusted_start, walk->trusted_size, address, sizeof *word))
        return cpu_guarded_copy(word, address, sizeof *word);
    return memory_read(&walk->memory, address, word, sizeof *word);
}

static int follow_rule(struct sigwalk_walk *walk, rule_t rule, struct sigwalk_cursor *caller)
{
    const struct sigwalk_cursor *cursor = &walk->cursor;
    uint64_t base = rule & RULE_FROM_FP ? cursor->fp : cursor->sp;
    uint64_t slot = base + rule_slot_offset(rule);
    *caller = (struct sigwalk_cursor){
        sizeof *caller, cursor->link, slot + rule_slot_to_cfa(rule), cursor->fp, 0, 0};
    if (!base || (!rule_slot_to_cfa(rule) && !cursor->link))
        return SIGWALK_STOP_UNKNOWN_REGISTER;
    if (slot < cursor->sp || caller->sp < slot)
        return SIGWALK_STOP_NO_PROGRESS;
    bool is_from_cfi = rule_kind(rule) == RULE_PLAIN, is_short = is_short_step(cursor->sp, slot);
    bool is_trusted = is_from_cfi && is_short && walk->trusted_size;
    /* A far frame pointer may be any number, whatever the CFI says. */
    if (is_from_cfi && !is_trusted && (is_short || !(rule & RULE_FROM_FP)))
        walk_admit(walk, slot);
    if ((rule_slot_to_cfa(rule) && !read_word(walk, is_trusted, slot, &caller->pc)) ||
        (rule_slot_to_fp(rule) &&
         !read_word(walk, is_trusted, slot + rule_slot_to_fp(rule), &caller->fp)))
        return SIGWALK_STOP_UNREADABLE;
    caller->pc = cpu_strip_return_address(caller->pc);
    return SIGWALK_CONTINUE;
}

static int code_rule_step(struct sigwalk_walk *walk, rule_t rule)
{
    struct sigwalk_cursor caller;
    if (follow_rule(walk, rule, &caller) != SIGWALK_CONTINUE ||
        !code_is_return_address(walk, caller.pc))
        return SIGWALK_STOP_NO_CFI;
    caller.flags = rule_kind(rule) == RULE_GUESSED ? SIGWALK_FRAME_GUESSED : 0;
    walk->has_guessed |= caller.flags;
    walk->cursor = caller;
    walk_forget_registers(walk);
    walk_admit(walk, caller.sp - 8);
    return SIGWALK_CONTINUE;
}

static bool step_by_reading_code(struct sigwalk_walk *walk)
{
    struct cpu_reader code = code_reader(walk);
    struct cpu_frame_shape shape;
    return cpu_shape_from_code(&code, walk->cursor.pc, false, &shape) && shape.certain &&
           code_rule_step(walk, rule_from_shape(RULE_READ, &shape)) == SIGWALK_CONTINUE;
}

/* Some assembly, such as glibc's __mpn_addmul_1, has an FDE that does not mention its pushes. */
static bool step_despite_cfi(struct sigwalk_walk *walk, uint64_t caller_pc)
{
    const struct module *module = modules_hinted(&walk->memory, &walk->checked, caller_pc);
    return !(module && caller_pc - module->code_start < module->code_size) &&
           !code_is_return_address(walk, caller_pc) && step_by_reading_code(walk);
}

static int cfi_rule_step(struct sigwalk_walk *walk, const struct module *module, rule_t rule)
{
    struct sigwalk_cursor caller;
    bool needs_fp = rule & RULE_FROM_FP && !walk->cursor.fp;
    int flags = needs_fp ? frame_pointer_recover(walk, module) : 0;
    int result = follow_rule(walk, rule, &caller);
    /* In an epilogue, CFI still points below sp for what was popped. A copied stack starts at sp.
     */
    if (result == SIGWALK_STOP_UNREADABLE && walk->memory.reader && walk_is_interrupted(walk) &&
        step_by_reading_code(walk))
        return SIGWALK_CONTINUE;
    if (result != SIGWALK_CONTINUE)
        return result;
    if (walk_is_interrupted(walk) && !(rule & RULE_FROM_FP) && !rule_slot_offset(rule) &&
        step_despite_cfi(walk, caller.pc))
        return SIGWALK_CONTINUE;
    caller.flags = (uint32_t)flags;
    walk->has_guessed |= flags;
    walk->cursor = caller;
    walk->lag++;
    if (needs_fp)
        walk_forget_registers(walk);
    /* No compiler calls with its return address on top of the stack, so the CFI may be wrong. */
    if (!CPU_HAS_LINK && !(rule & RULE_FROM_FP) && !rule_slot_offset(rule))
        walk->trusted_size = 0;
    return SIGWALK_CONTINUE;
}

static int signal_step(struct sigwalk_walk *walk)
{
    struct cpu_reader stack = walk_stack_reader(walk);
    walk_admit(walk, walk->cursor.sp);
    if (!cpu_read_signal_frame(&stack, walk->cursor.sp, &walk->registers))
        return SIGWALK_STOP_UNREADABLE;
    walk_take_registers(walk, SIGWALK_FRAME_INTERRUPTED);
    return SIGWALK_CONTINUE;
}

/* glibc gives no CFI for the instructions that a new thread shares with its parent. */
static int clone_step(struct sigwalk_walk *walk)
{
    static const struct cpu_frame_shape leaf = {.cfa_offset = CPU_HAS_LINK ? 0 : 8,
                                                .return_offset = CPU_HAS_LINK ? 0 : -8};
    uint64_t result;
    if (sigwalk_read_register(walk, CPU_RESULT, &result) && !result)
        return SIGWALK_STOP_ROOT;
    return code_rule_step(walk, rule_from_shape(RULE_READ, &leaf));
}

static int other_step(struct sigwalk_walk *walk, const struct module *module, rule_t rule)
{
    bool has_no_cfi = rule & RULE_FROM_FP;
    int result = has_no_cfi ? SIGWALK_STOP_NO_CFI : row_step(walk, module);
    struct cpu_reader code = code_reader(walk);
    if (result == SIGWALK_STOP_NO_CFI && !has_no_cfi && walk_is_interrupted(walk) &&
        cpu_find_landmark(&code, walk->cursor.pc) == CPU_AFTER_CLONE)
        return clone_step(walk);
    if (result == SIGWALK_STOP_NO_CFI && !walk_is_interrupted(walk) &&
        (module->file.role == MODULE_LOADER || module->file.role == MODULE_PROGRAM))
        return root_step(walk);
    return result;
}

__attribute__((noinline)) static int registered_step(struct sigwalk_walk *walk, uint64_t entry)
{
    struct module module = registered_module(entry);
    return row_step(walk, &module);
}

/* Generated code is a frame, but a word that no call could have pushed is not. */
int unknown_step(struct sigwalk_walk *walk)
{
    struct cpu_reader code = code_reader(walk);
    if (!walk_is_interrupted(walk) && !code_is_return_address(walk, walk->cursor.pc)) {
        walk->cursor.fp = 0;
        return SIGWALK_STOP_UNKNOWN_CODE;
    }
    emit(walk, 0);
    uint64_t entry = registered_find(&walk->memory, walk_lookup_pc(walk));
    if (entry)
        return registered_step(walk, entry);
    if (cpu_find_landmark(&code, walk->cursor.pc) == CPU_SIGNAL_TRAMPOLINE)
        return signal_step(walk);
    return SIGWALK_STOP_UNKNOWN_CODE;
}

HOT_IN_WALK int module_step(struct sigwalk_walk *walk, const struct module *module)
{
    rule_t rule = code_rule(walk, module);
    if (!rule)
        return unknown_step(walk);
    emit(walk, module->id);
    /* Code may be generated into a module's data. */
    uint64_t pc = walk_lookup_pc(walk);
    uint64_t entry =
        pc - module->code_start < module->code_size ? 0 : registered_find(&walk->memory, pc);
    if (entry)
        return registered_step(walk, entry);
    switch (rule_kind(rule)) {
    case RULE_PLAIN:
    case RULE_LEAF:
        return cfi_rule_step(walk, module, rule);
    case RULE_READ:
    case RULE_GUESSED:
        return code_rule_step(walk, rule);
    case RULE_ROOT:
        return SIGWALK_STOP_ROOT;
    case RULE_SIGNAL:
        return signal_step(walk);
    default:
        return other_step(walk, module, rule);
    }
}

int native_recover(struct sigwalk_walk *walk, int failure)
{
    int by_anchor = runtime_anchor(walk);
    if (walk->calls.forced_stop)
        return walk->calls.forced_stop;
    /* A runtime that has frames on this stack would lose them to a search. */
    if (by_anchor != SIGWALK_STOP_NO_ANCHOR || walk->calls.stepped)
        walk->scan.budget = 0;
    if (by_anchor == SIGWALK_CONTINUE || guess_caller(walk, failure))
        return SIGWALK_CONTINUE;
    if (walk->calls.forced_stop)
        return walk->calls.forced_stop;
    return by_anchor == SIGWALK_STOP_NO_ANCHOR ? failure : by_anchor;
}
