#include "test.h"
#include "walk/step/word_cache.h"

#include <pthread.h>

static struct word_cache cache;

static void store(uint64_t key)
{
    uint64_t words[CACHED_WORDS];
    for (size_t i = 0; i < CACHED_WORDS; i++)
        words[i] = key * (i + 1);
    word_cache_store(&cache, 1, key, words);
}

/* 1 if the key's own value is there, 0 if none is, and -1 for any other. */
static int look_up(uint64_t key)
{
    uint64_t words[CACHED_WORDS];
    if (!word_cache_load(&cache, 1, key, words))
        return 0;
    for (size_t i = 0; i < CACHED_WORDS; i++)
        if (words[i] != key * (i + 1))
            return -1;
    return 1;
}

TEST(word_cache, keeps_most_recent_values_and_forgets_old_ones)
{
    enum { KEYS = 3 * WORD_CACHE_ENTRIES, RECENT = 1000 };
    int recent = 0;
    for (uint64_t key = 1; key <= KEYS; key++)
        store(key);
    for (uint64_t key = 0; key <= KEYS - WORD_CACHE_ENTRIES; key++)
        ASSERT_EQ(look_up(key), 0);
    for (uint64_t key = KEYS; key > KEYS - RECENT; key--)
        recent += look_up(key) == 1;
    ASSERT_GT(recent, RECENT * 9 / 10);
    uint64_t words[CACHED_WORDS];
    for (uint32_t other_owner = 2; other_owner < 100000; other_owner++)
        ASSERT_FALSE(word_cache_load(&cache, other_owner, KEYS, words));
}

/* So that lookups meet entries as they are being reused. */
static void *count_mixed_values(void *mixed)
{
    for (uint64_t i = 0; i < 1000000; i++) {
        uint64_t key = 100000 + i % (WORD_CACHE_ENTRIES + 1);
        *(int *)mixed += look_up(key) < 0;
        store(key);
    }
    return NULL;
}

TEST(word_cache, never_gives_a_value_that_is_being_replaced)
{
    int mixed[2] = {0};
    pthread_t other;
    ASSERT_EQ(pthread_create(&other, NULL, count_mixed_values, &mixed[0]), 0);
    count_mixed_values(&mixed[1]);
    pthread_join(other, NULL);
    ASSERT_EQ(mixed[0] + mixed[1], 0);
}
