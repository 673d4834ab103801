#include "walk/step/word_cache.h"

#include "os/handler/hash.h"

#include <string.h>

static size_t place_of(uint32_t owner, uint64_t key)
{
    return hash_step(owner, key) % WORD_CACHE_PLACES;
}

bool word_cache_load(const struct word_cache *cache, uint32_t owner, uint64_t key, void *value)
{
    uint16_t number =
        atomic_load_explicit(&cache->places[place_of(owner, key)], memory_order_relaxed);
    if (!number)
        return false;
    const struct word_cache_entry *entry = &cache->entries[number - 1];
    uint32_t version = atomic_load_explicit(&entry->version, memory_order_acquire);
    if (!version || version % 2 || atomic_load_explicit(&entry->key, memory_order_relaxed) != key ||
        atomic_load_explicit(&entry->owner, memory_order_relaxed) != owner)
        return false;
    for (size_t i = 0; i < CACHED_WORDS; i++) {
        uint64_t word = atomic_load_explicit(&entry->words[i], memory_order_relaxed);
        memcpy((char *)value + i * sizeof word, &word, sizeof word);
    }
    atomic_thread_fence(memory_order_acquire);
    return atomic_load_explicit(&entry->version, memory_order_relaxed) == version;
}

void word_cache_store(struct word_cache *cache, uint32_t owner, uint64_t key, const void *value)
{
    uint32_t index = cache->stores++ % WORD_CACHE_ENTRIES;
    struct word_cache_entry *entry = &cache->entries[index];
    /* The first access is a write, so that a new page faults once and not twice. */
    uint32_t version = atomic_fetch_or(&entry->version, 1);
    if (version % 2)
        return;
    atomic_thread_fence(memory_order_release);
    atomic_store_explicit(&entry->owner, owner, memory_order_relaxed);
    atomic_store_explicit(&entry->key, key, memory_order_relaxed);
    for (size_t i = 0; i < CACHED_WORDS; i++) {
        uint64_t word;
        memcpy(&word, (const char *)value + i * sizeof word, sizeof word);
        atomic_store_explicit(&entry->words[i], word, memory_order_relaxed);
    }
    atomic_store_explicit(&entry->version, version + 2, memory_order_release);
    atomic_store_explicit(&cache->places[place_of(owner, key)], (uint16_t)(index + 1),
                          memory_order_relaxed);
}
