#include "walk/step/rule.h"

#include "walk/walker.h"

_Alignas(4096) _Atomic rule_t rule_table[RULE_TABLE_BYTES / sizeof(rule_t)];

HOT_DATA _Atomic unsigned rule_growths;

const void *walk_rule_memory(size_t *size)
{
    *size = rule_mask() + sizeof(rule_t);
    return (const void *)rule_table;
}

/* At a quarter full. Most rules are then in the wrong place, so all are dropped. */
static void grow_if_crowded(uint64_t stores, uint64_t mask)
{
    size_t slots = mask / sizeof(rule_t) + 1;
    if (stores != slots / 4 || slots * sizeof(rule_t) == RULE_TABLE_BYTES)
        return;
    rule_growths++;
    for (size_t i = 0; i < slots; i++)
        atomic_store_explicit(&rule_table[i], 0, memory_order_relaxed);
}

/* A rule is one self-contained word, so stores need no ordering, and a lost race only loses a rule.
 */
HOT_IN_DECODE void rule_store(uint64_t key, bool interrupted, rule_t rule)
{
    static _Atomic uint64_t stores;
    uint64_t turn = ++stores;
    grow_if_crowded(turn, rule_mask());
    uint64_t mask = rule_mask();
    unsigned way = 0;
    while (way < RULE_WAYS &&
           atomic_load_explicit(rule_place(key, mask, way), memory_order_relaxed))
        way++;
    /* Evict in rotation, or two hot pcs could evict each other for ever. */
    atomic_store_explicit(rule_place(key, mask, way < RULE_WAYS ? way : turn % RULE_WAYS),
                          rule | rule_tag(key, interrupted), memory_order_relaxed);
}

void rule_forget_guesses(void)
{
    for (size_t i = 0, last = rule_mask() / sizeof(rule_t); i <= last; i++) {
        enum rule_kind kind = rule_kind(atomic_load_explicit(&rule_table[i], memory_order_relaxed));
        if (kind == RULE_READ || kind == RULE_GUESSED || kind == RULE_OTHER)
            atomic_store_explicit(&rule_table[i], 0, memory_order_relaxed);
    }
}

static bool fits_words(int64_t bytes, int64_t least, int64_t most)
{
    return bytes % 8 == 0 && bytes / 8 >= least && bytes / 8 <= most;
}

HOT_IN_DECODE rule_t rule_from_shape(enum rule_kind kind, const struct cpu_frame_shape *shape)
{
    uint64_t slot = (uint64_t)shape->cfa_offset + (uint64_t)shape->return_offset;
    int64_t to_fp = (int64_t)((uint64_t)shape->fp_offset - (uint64_t)shape->return_offset);
    if (slot >> (64 - RULE_SLOT_SHIFT) || !fits_words(shape->return_offset, -511, 0) ||
        (shape->fp_offset && (!to_fp || !fits_words(to_fp, -256, 255))))
        return rule_of_kind(RULE_OTHER);
    return rule_of_kind(kind) | (shape->from_fp ? RULE_FROM_FP : 0) |
           (rule_t)(-shape->return_offset / 8) << RULE_CFA_SHIFT |
           (shape->fp_offset ? (rule_t)(to_fp / 8) & 511 : 0) << RULE_FP_SHIFT |
           slot << RULE_SLOT_SHIFT;
}
