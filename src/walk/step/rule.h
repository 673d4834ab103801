/* How to step out of the frame at one pc, in one word, and the cache of these words.
 *
 * A pc's key is its offset in a space where each module that was ever loaded has a range of its
 * own, so a rule can never be taken for that of another file at the same address. The table is
 * indexed by the key's low bits, one word for 16 bytes of code: code that is close together shares
 * cache lines and pages, and a hit is a shift, an AND and one load. */
#ifndef WALK_STEP_RULE_H
#define WALK_STEP_RULE_H

#include "walk/modules/modules.h"

#include <stdatomic.h>

enum rule_kind {
    RULE_NONE,
    RULE_PLAIN,   /* from CFI */
    RULE_LEAF,    /* from CFI, with the return address in the link register */
    RULE_READ,    /* read from the instructions */
    RULE_GUESSED, /* the same, with something assumed */
    RULE_ROOT,
    RULE_SIGNAL,
    RULE_OTHER /* nothing that fits a word: decode it again each time */
};

/* From the lowest bit:
 *   27  tag: with the table's index, it gives the key
 *    1  the pc was interrupted, and is not a return address
 *    3  enum rule_kind
 *    1  the base is the frame pointer, not the stack pointer
 *    9  words from the return address's slot up to the CFA; 0 when it is in the link register
 *    9  signed words from that slot to the saved frame pointer; 0 when that is unchanged
 *   14  words from the base up to that slot */
typedef uint64_t rule_t;

enum {
    RULE_INTERRUPTED = 1 << 27,
    RULE_KIND_SHIFT = 28,
    RULE_CFA_SHIFT = 32,
    RULE_FP_SHIFT = 41,
    RULE_SLOT_SHIFT = 50,
    RULE_FIRST_BYTES = 1 << 15,
    RULE_TABLE_BYTES = 1 << 22,
    RULE_WAYS = 8 /* a cache line */
};

/* The hot path tests it as the sign of the rule's low half. */
#define RULE_FROM_FP (1U << 31)

#define RULE_KEY_LIMIT (1ULL << 36)

/* An interrupted pc is seldom met twice, but most lie in a block of code that has one rule
 * throughout. Such blocks have the top eighth of the keys, and modules the rest. */
#define RULE_FIRST_BLOCK_KEY (RULE_KEY_LIMIT / 8 * 7)
_Static_assert(MODULE_KEY_LIMIT <= RULE_FIRST_BLOCK_KEY, "keys must not overlap");
enum { RULE_BLOCK_SIZE = 64 };

static inline uint64_t rule_block_key(uint64_t key)
{
    return RULE_FIRST_BLOCK_KEY + key / RULE_BLOCK_SIZE * sizeof(rule_t);
}

extern _Atomic rule_t rule_table[RULE_TABLE_BYTES / sizeof(rule_t)]
    __attribute__((visibility("hidden")));

/* For an offset into the part of the table that is in use. That starts small, because a new page
 * costs more than a whole walk. A tag identifies its key at the smallest size, and so at any larger
 * one. */
extern _Atomic uint64_t rule_offset_mask __attribute__((visibility("hidden")));

static inline uint64_t rule_mask(void)
{
    return atomic_load_explicit(&rule_offset_mask, memory_order_relaxed);
}

/* The line of the smallest table tells this many bits of a key, from this one up. */
enum { RULE_LINE_BITS = 9, RULE_LINE_SHIFT = 7 };

static inline uint32_t rule_tag(uint64_t key, bool interrupted)
{
    return ((uint32_t)(key ^ key >> RULE_LINE_BITS) & (RULE_INTERRUPTED - 1)) |
           (interrupted ? RULE_INTERRUPTED : 0);
}

/* Way 0 is the key's home. */
static inline _Atomic rule_t *rule_place(uint64_t key, uint64_t mask, unsigned way)
{
    uint64_t offset = (key / 2 & mask) ^ way * sizeof(rule_t);
    return (_Atomic rule_t *)((char *)rule_table + offset);
}

static inline enum rule_kind rule_kind(rule_t rule)
{
    return (enum rule_kind)(rule >> RULE_KIND_SHIFT & 7);
}

static inline rule_t rule_of_kind(enum rule_kind kind)
{
    return (rule_t)kind << RULE_KIND_SHIFT;
}

/* A RULE_OTHER for which there is nothing to decode. */
#define RULE_NO_CFI (rule_of_kind(RULE_OTHER) | RULE_FROM_FP)

static inline uint64_t rule_slot_offset(rule_t rule)
{
    return (rule >> RULE_SLOT_SHIFT) * 8;
}

static inline uint64_t rule_slot_to_cfa(rule_t rule)
{
    return (rule >> RULE_CFA_SHIFT & 511) * 8;
}

static inline uint64_t rule_slot_to_fp(rule_t rule)
{
    return (uint64_t)((int64_t)(rule << (64 - RULE_SLOT_SHIFT)) >> (64 - 9)) * 8;
}

/* 0 when the cache has none. */
static inline rule_t rule_find(uint64_t key, bool interrupted)
{
    uint64_t mask = rule_mask();
    for (unsigned way = 0; way < RULE_WAYS; way++) {
        rule_t rule = atomic_load_explicit(rule_place(key, mask, way), memory_order_relaxed);
        if (!rule || (rule & (2 * RULE_INTERRUPTED - 1)) == rule_tag(key, interrupted))
            return rule;
    }
    return 0;
}

void rule_store(uint64_t key, bool interrupted, rule_t rule);

/* Drops the rules that did not come from CFI. */
void rule_forget_guesses(void);

/* A rule of this kind, or RULE_OTHER when the shape does not fit. */
rule_t rule_from_shape(enum rule_kind kind, const struct cpu_frame_shape *shape);

#endif
