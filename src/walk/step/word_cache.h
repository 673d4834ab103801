#ifndef WALK_STEP_WORD_CACHE_H
#define WALK_STEP_WORD_CACHE_H

#include <sigwalk/runtime.h>

#include <stdatomic.h>

enum {
    WORD_CACHE_ENTRIES = 8192,
    WORD_CACHE_PLACES = 16384,
    CACHED_WORDS = SIGWALK_CACHED_SIZE / 8
};

/* A lock-free cache of small values, which starts as zero. Its entries are used in turn, so it
 * touches no more pages than it has filled: a new page costs more than a whole walk. */
struct word_cache {
    _Atomic uint32_t stores;
    _Atomic uint16_t places[WORD_CACHE_PLACES]; /* by a hash of the key: an entry's number, or 0 */
    /* The version is odd during a write, and a reader that sees it change discards its copy. */
    struct word_cache_entry {
        _Alignas(64) _Atomic uint32_t version;
        _Atomic uint32_t owner;
        _Atomic uint64_t key, words[CACHED_WORDS];
    } entries[WORD_CACHE_ENTRIES];
};

/* Each owner has keys of its own. `value` has CACHED_WORDS words. A load that fails may still have
 * changed it. */
bool word_cache_load(const struct word_cache *cache, uint32_t owner, uint64_t key, void *value);
void word_cache_store(struct word_cache *cache, uint32_t owner, uint64_t key, const void *value);

#endif
