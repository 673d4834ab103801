/* The hot path: callers in one module, whose plain rules are cached, on a live stack. It makes no
 * call, and its only branch on the kind of frame is the one that leaves. */
#include "walk/step/walk.h"

__attribute__((no_sanitize("address", "thread"))) static inline uint64_t load_live(uint64_t address)
{
    typedef uint64_t unaligned_word __attribute__((aligned(1), may_alias));
    return *(const unaligned_word *)address;
}

static inline __attribute__((always_inline)) bool find_plain_rule(uint64_t key, uint64_t mask,
                                                                  rule_t *rule)
{
    *rule = atomic_load_explicit(rule_place(key, mask, 0), memory_order_relaxed);
    rule_t wanted = rule_tag(key, false) | rule_of_kind(RULE_PLAIN);
    if (__builtin_expect((*rule & (RULE_FROM_FP - 1)) == wanted, 1))
        return true;
    *rule = rule_find(key, false);
    return rule_kind(*rule) == RULE_PLAIN;
}

static inline __attribute__((always_inline)) void run_plain(struct sigwalk_walk *walk,
                                                            const struct module *module,
                                                            uint64_t start, uint64_t end,
                                                            size_t item_size)
{
    struct walk_output *output = &walk->output;
    uint8_t *item = output->items + output->count * item_size;
    const uint8_t *items_end = output->items + output->capacity * item_size;
    uint64_t pc = walk->cursor.pc, sp = walk->cursor.sp, fp = walk->cursor.fp;
    const uint64_t first = start + 1, span = end - start;
    const uint64_t live_start = walk->trusted_size ? walk->trusted_start : walk->memory.live_start;
    const uint64_t live_span =
        (walk->trusted_size ? walk->trusted_size : walk->memory.live_size) - 8;
    /* The stack pointer only rises, so a short step from here stays above the start. */
    if (sp - live_start > live_span)
        return;
    const uint64_t live_last = live_start + live_span;
    const uint64_t key_offset = module->key_offset, mask = rule_mask();
    const uint32_t id = module->id;
    rule_t rule = 0;
    for (uint64_t last_pc = ~pc; item != items_end && pc - first < span; item += item_size) {
        /* In a recursion the CPU predicts this branch, and so need not wait for the pc. */
        if (__builtin_expect(pc != last_pc, 1) && !find_plain_rule(pc + key_offset, mask, &rule))
            break;
        last_pc = pc;
        uint64_t base = cpu_select_by_sign((int32_t)rule, fp, sp);
        /* Hidden, since a load that scales its index takes a cycle more. */
        uint64_t offset = rule_slot_offset(rule);
        __asm__("" : "+r"(offset));
        uint64_t slot = base + offset;
        uint64_t fp_slot = slot + rule_slot_to_fp(rule);
        if (!is_short_step(sp, slot) || slot > live_last || fp_slot - live_start > live_span)
            break;
        put_frame(item, item_size, pc, id, 0);
        /* Hidden, so that the load does the addition itself and need not wait for `slot`. */
        __asm__("" : "+r"(base));
        pc = cpu_strip_return_address(load_live(base + offset));
        fp = cpu_select(fp_slot - slot, load_live(fp_slot), fp);
        sp = slot + rule_slot_to_cfa(rule);
    }
    size_t count = (size_t)(item - output->items) / item_size;
    walk->lag += count - output->count;
    output->count = count;
    walk->cursor.pc = pc;
    walk->cursor.sp = sp;
    walk->cursor.fp = fp;
}

HOT_IN_WALK void plain_steps(struct sigwalk_walk *walk, const struct module *module, uint64_t start,
                             uint64_t end)
{
    /* Each case is compiled apart, with its size as a constant. */
    if (walk->output.item_size == sizeof(uint64_t))
        run_plain(walk, module, start, end, sizeof(uint64_t));
    else if (walk->output.item_size == sizeof(struct sigwalk_frame))
        run_plain(walk, module, start, end, sizeof(struct sigwalk_frame));
}
