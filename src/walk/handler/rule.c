#include "walk/handler/rule.h"

_Alignas(4096) _Atomic rule_t rule_table[RULE_TABLE_BYTES / sizeof(rule_t)];

/* A word is whole in itself, so stores need no order, and a lost race only loses a rule. */
void rule_store(uint64_t key, bool interrupted, rule_t rule)
{
    unsigned way = 0;
    while (way < RULE_WAYS && atomic_load_explicit(rule_place(key, way), memory_order_relaxed))
        way++;
    uint32_t tag = rule_tag(key, interrupted);
    if (way == RULE_WAYS) {
        /* Take turns, or two hot pcs that chose the same victim would evict each other for ever. */
        static _Atomic unsigned turn;
        way = atomic_fetch_add_explicit(&turn, 1, memory_order_relaxed) % RULE_WAYS;
    }
    atomic_store_explicit(rule_place(key, way), rule | tag, memory_order_relaxed);
}

static bool fits_words(int64_t bytes, int64_t least, int64_t most)
{
    return bytes % 8 == 0 && bytes / 8 >= least && bytes / 8 <= most;
}

rule_t rule_from_shape(enum rule_kind kind, const struct cpu_frame_shape *shape)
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

void rule_cache_clear(void)
{
    for (size_t i = 0; i < sizeof rule_table / sizeof rule_table[0]; i++)
        if (atomic_load_explicit(&rule_table[i], memory_order_relaxed))
            atomic_store_explicit(&rule_table[i], 0, memory_order_relaxed);
}
