/* What a stream has defined so far: a fixed-size map whose entries are numbered in order. */
#ifndef CAPTURE_WRITE_DICTIONARY_H
#define CAPTURE_WRITE_DICTIONARY_H

#include <stdbool.h>
#include <stdint.h>

enum { DICTIONARY_CAPACITY = 3 << 16, DICTIONARY_BUCKETS = 1 << 18 };

struct dictionary_key {
    uint64_t what;
    uint32_t detail;
    uint32_t parent;
};

struct dictionary_entry {
    struct dictionary_key key;
    uint32_t next;  /* in the same bucket */
    uint32_t value; /* the caller's; 0 at first */
};

struct dictionary {
    uint32_t count;
    unsigned growths; /* how often the buckets in use have grown fourfold */
    struct dictionary_entry entries[DICTIONARY_CAPACITY + 1]; /* numbered from 1 */
    uint32_t buckets[DICTIONARY_BUCKETS];
};

static inline bool same_key(const struct dictionary_key *a, const struct dictionary_key *b)
{
    return a->what == b->what && a->detail == b->detail && a->parent == b->parent;
}

/* The entry's number, or 0. */
uint32_t dictionary_find(const struct dictionary *dictionary, const struct dictionary_key *key);

/* The caller has checked that the key is new and that there is room. */
uint32_t dictionary_add(struct dictionary *dictionary, const struct dictionary_key *key);

void dictionary_clear(struct dictionary *dictionary);

#endif
