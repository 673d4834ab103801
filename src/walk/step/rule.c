#include "walk/step/rule.h"

_Alignas(4096) _Atomic rule_t rule_table[RULE_TABLE_BYTES / sizeof(rule_t)];

HOT_DATA _Atomic uint64_t rule_offset_mask = RULE_FIRST_BYTES - sizeof(rule_t);
HOT_DATA static _Atomic uint64_t stores;

/* A page that is first read and then written faults twice. An embedder's seccomp policy may forbid
 * madvise, which would be quicker still. */
static void touch_pages(size_t offset, size_t size)
{
    for (size_t at = offset; at < offset + size; at += MEMORY_PAGE)
        atomic_compare_exchange_strong(&rule_table[at / sizeof(rule_t)], &(rule_t){0}, 0);
}

/* Evicts in rotation, or two hot pcs could evict each other for ever. */
HOT_IN_DECODE static void put(uint64_t key, rule_t tagged, uint64_t mask, uint64_t turn)
{
    unsigned way = 0;
    while (way < RULE_WAYS &&
           atomic_load_explicit(rule_place(key, mask, way), memory_order_relaxed))
        way++;
    atomic_store_explicit(rule_place(key, mask, way < RULE_WAYS ? way : turn % RULE_WAYS), tagged,
                          memory_order_relaxed);
}

/* Undoes rule_tag(), from the bits that the line tells. */
static uint64_t key_of(rule_t tagged, size_t line)
{
    uint64_t tag = tagged & (RULE_INTERRUPTED - 1);
    uint64_t key = line % (1 << RULE_LINE_BITS) << RULE_LINE_SHIFT;
    key |= (tag ^ key >> RULE_LINE_BITS) % (1 << RULE_LINE_SHIFT);
    for (uint64_t bits = (1 << RULE_LINE_BITS) - 1; bits < RULE_INTERRUPTED;
         bits <<= RULE_LINE_BITS)
        key = (key & ~(bits << RULE_LINE_BITS)) | ((tag ^ key) & bits) << RULE_LINE_BITS;
    return key;
}

/* Doubles the table. A walk that looks for a rule while it is being moved just decodes it again. */
static void grow(uint64_t mask)
{
    size_t size = mask + sizeof(rule_t);
    touch_pages(size, size);
    rule_offset_mask = mask + size;
    for (size_t line = 0; line < size / CACHE_LINE; line++) {
        rule_t rules[RULE_WAYS];
        for (size_t i = 0; i < RULE_WAYS; i++) {
            _Atomic rule_t *place = &rule_table[line * RULE_WAYS + i];
            rules[i] = atomic_load_explicit(place, memory_order_relaxed);
            atomic_store_explicit(place, 0, memory_order_relaxed);
        }
        for (size_t i = 0; i < RULE_WAYS; i++)
            if (rules[i])
                put(key_of(rules[i], line), rules[i], mask + size, i);
    }
}

/* Rules are quickest in their homes, but in a large table the cache miss costs more than a search
 * of the line. */
static uint64_t most_rules(size_t size)
{
    enum { LARGE_TABLE_BYTES = 512 << 10 };
    return size / sizeof(rule_t) / (size < LARGE_TABLE_BYTES ? 4 : 2);
}

/* A rule is one self-contained word, so stores need no ordering, and a lost race only loses a rule.
 */
HOT_IN_DECODE void rule_store(uint64_t key, bool interrupted, rule_t rule)
{
    uint64_t turn = ++stores, size = rule_mask() + sizeof(rule_t);
    if (turn == 1)
        touch_pages(0, size);
    if (turn == most_rules(size) && size < RULE_TABLE_BYTES)
        grow(rule_mask());
    put(key, rule | rule_tag(key, interrupted), rule_mask(), turn);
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
    if (slot % 8 || slot / 8 >> (64 - RULE_SLOT_SHIFT) ||
        !fits_words(shape->return_offset, -511, 0) ||
        (shape->fp_offset && (!to_fp || !fits_words(to_fp, -256, 255))))
        return rule_of_kind(RULE_OTHER);
    return rule_of_kind(kind) | (shape->from_fp ? RULE_FROM_FP : 0) |
           (rule_t)(-shape->return_offset / 8) << RULE_CFA_SHIFT |
           (shape->fp_offset ? (rule_t)(to_fp / 8) & 511 : 0) << RULE_FP_SHIFT |
           slot / 8 << RULE_SLOT_SHIFT;
}
