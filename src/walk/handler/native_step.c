/* Steps out of native frames by cached rules. */
#include "walk/handler/code.h"

#include <string.h>

static inline void put_frame(uint8_t *item, size_t item_size, uint64_t pc, uint32_t module,
                             uint32_t flags)
{
    if (item_size == sizeof pc) {
        memcpy(item, &pc, sizeof pc);
    } else {
        struct sigwalk_frame frame = {
            .pc = pc, .module = module, .position = -1, .flags = (uint8_t)flags};
        memcpy(item, &frame, sizeof frame);
    }
}

static void emit(struct sigwalk_walk *walk, uint32_t module)
{
    struct walk_output *output = &walk->output;
    put_frame(output->items + output->count++ * output->item_size, output->item_size,
              walk->cursor.pc, module, walk->cursor.flags);
}

__attribute__((no_sanitize("address", "thread"))) static inline uint64_t load_live(uint64_t address)
{
    typedef uint64_t unaligned_word __attribute__((aligned(1), may_alias));
    return *(const unaligned_word *)address;
}

/* The hot path: callers in one module, whose plain rules are cached, on a live stack. It makes no
 * call, and its only branch on the kind of frame is the one that leaves. */
static inline __attribute__((always_inline)) void
run_plain(struct sigwalk_walk *walk, const struct module *module, size_t item_size)
{
    struct walk_output *output = &walk->output;
    uint8_t *item = output->items + output->count * item_size;
    size_t room = output->capacity - output->count;
    uint64_t pc = walk->cursor.pc, sp = walk->cursor.sp, fp = walk->cursor.fp;
    const uint64_t first = module->info.start + 1, span = module->info.end - module->info.start;
    const uint64_t live_start = walk->memory.live_start, live_span = walk->memory.live_size - 8;
    const uint64_t key_offset = module->key_offset;
    for (; room && pc - first < span; room--, item += item_size) {
        uint64_t key = pc + key_offset;
        rule_t rule = atomic_load_explicit(rule_place(key, 0), memory_order_relaxed);
        if (__builtin_expect((rule & (RULE_FROM_FP - 1)) !=
                                 (rule_tag(key, false) | rule_of_kind(RULE_PLAIN)),
                             0)) {
            rule = rule_find(key, false);
            if (rule_kind(rule) != RULE_PLAIN)
                break;
        }
        uint64_t slot = cpu_select(rule & RULE_FROM_FP, fp, sp) + rule_slot_offset(rule);
        uint64_t fp_slot = slot + rule_slot_to_fp(rule);
        if (slot < sp || slot - live_start > live_span || fp_slot - live_start > live_span)
            break;
        put_frame(item, item_size, pc, module->id, 0);
        pc = cpu_strip_return_address(load_live(slot));
        fp = cpu_select(fp_slot - slot, load_live(fp_slot), fp);
        sp = slot + rule_slot_to_cfa(rule);
    }
    walk->lag += output->capacity - room - output->count;
    output->count = output->capacity - room;
    walk->cursor.pc = pc;
    walk->cursor.sp = sp;
    walk->cursor.fp = fp;
}

static __attribute__((noinline)) void run_plain_pcs(struct sigwalk_walk *walk,
                                                    const struct module *module)
{
    run_plain(walk, module, sizeof(uint64_t));
}

static __attribute__((noinline)) void run_plain_frames(struct sigwalk_walk *walk,
                                                       const struct module *module)
{
    if (walk->output.item_size == sizeof(uint64_t))
        __builtin_unreachable();
    run_plain(walk, module, walk->output.item_size);
}

static bool read_word(struct sigwalk_walk *walk, uint64_t address, uint64_t *word)
{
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
    if ((rule_slot_to_cfa(rule) && !read_word(walk, slot, &caller->pc)) ||
        (rule_slot_to_fp(rule) && !read_word(walk, slot + rule_slot_to_fp(rule), &caller->fp)))
        return SIGWALK_STOP_UNREADABLE;
    caller->pc = cpu_strip_return_address(caller->pc);
    return SIGWALK_CONTINUE;
}

static int cfi_rule_step(struct sigwalk_walk *walk, const struct module *module, rule_t rule)
{
    struct sigwalk_cursor caller;
    bool needs_fp = rule & RULE_FROM_FP && !walk->cursor.fp;
    int flags = needs_fp ? frame_pointer_recover(walk, module) : 0;
    int result = follow_rule(walk, rule, &caller);
    if (result != SIGWALK_CONTINUE)
        return result;
    caller.flags = (uint32_t)flags;
    walk->cursor = caller;
    walk->lag++;
    if (needs_fp)
        walk_forget_registers(walk);
    if (rule & RULE_FROM_FP)
        walk_enter_stack(walk);
    return SIGWALK_CONTINUE;
}

static int code_rule_step(struct sigwalk_walk *walk, rule_t rule)
{
    struct sigwalk_cursor caller;
    if (follow_rule(walk, rule, &caller) != SIGWALK_CONTINUE ||
        !code_is_return_address(walk, caller.pc))
        return SIGWALK_STOP_NO_CFI;
    caller.flags = rule_kind(rule) == RULE_GUESSED ? SIGWALK_FRAME_GUESSED : 0;
    walk->cursor = caller;
    walk_forget_registers(walk);
    return SIGWALK_CONTINUE;
}

static int signal_step(struct sigwalk_walk *walk)
{
    struct cpu_reader stack = walk_stack_reader(walk);
    if (!cpu_read_signal_frame(&stack, walk->cursor.sp, &walk->registers))
        return SIGWALK_STOP_UNREADABLE;
    walk_take_registers(walk, SIGWALK_FRAME_INTERRUPTED);
    walk_enter_stack(walk);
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

static int other_step(struct sigwalk_walk *walk, const struct module *module)
{
    int result = row_step(walk, module);
    struct cpu_reader code = code_reader(walk);
    if (result == SIGWALK_STOP_NO_CFI && walk_is_interrupted(walk) &&
        cpu_find_landmark(&code, walk->cursor.pc) == CPU_AFTER_CLONE)
        return clone_step(walk);
    return result;
}

/* Generated code is a frame, but a word that no call could have pushed is not. */
static int unknown_step(struct sigwalk_walk *walk)
{
    struct cpu_reader code = code_reader(walk);
    if (!walk_is_interrupted(walk) && !code_is_return_address(walk, walk->cursor.pc)) {
        walk->cursor.fp = 0;
        return SIGWALK_STOP_UNKNOWN_CODE;
    }
    emit(walk, 0);
    if (cpu_find_landmark(&code, walk->cursor.pc) == CPU_SIGNAL_TRAMPOLINE)
        return signal_step(walk);
    return SIGWALK_STOP_UNKNOWN_CODE;
}

static int module_step(struct sigwalk_walk *walk, const struct module *module)
{
    rule_t rule = rule_find(walk->cursor.pc + module->key_offset, walk_is_interrupted(walk));
    if (!rule)
        rule = code_make_rule(walk, module);
    if (!rule)
        return unknown_step(walk);
    emit(walk, module->id);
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
        return other_step(walk, module);
    }
}

static int recover(struct sigwalk_walk *walk, int failure)
{
    int by_anchor = runtime_anchor(walk);
    bool may_guess = failure == SIGWALK_STOP_NO_CFI || failure == SIGWALK_STOP_UNKNOWN_CODE;
    if (by_anchor == SIGWALK_CONTINUE ||
        (may_guess && frame_pointer_step(walk) == SIGWALK_CONTINUE))
        return SIGWALK_CONTINUE;
    return by_anchor == SIGWALK_STOP_NO_ANCHOR ? failure : by_anchor;
}

int native_step(struct sigwalk_walk *walk, const struct module *module)
{
    if (module && !walk->cursor.flags && !walk->cursor.link && walk->memory.live_size >= 8) {
        (walk->output.item_size == sizeof(uint64_t) ? run_plain_pcs : run_plain_frames)(walk,
                                                                                        module);
        uint64_t pc = walk_lookup_pc(walk);
        if (walk->output.count == walk->output.capacity || pc < module->info.start ||
            pc >= module->info.end)
            return SIGWALK_CONTINUE;
    }
    int result = module ? module_step(walk, module) : unknown_step(walk);
    return result == SIGWALK_CONTINUE || result == SIGWALK_STOP_ROOT ? result
                                                                     : recover(walk, result);
}
