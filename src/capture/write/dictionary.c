#include "capture/write/dictionary.h"

#include "os/handler/hash.h"

#include <string.h>

/* Few at first, so that they stay in the cache and touch few pages. */
enum { FIRST_BUCKETS = DICTIONARY_BUCKETS >> 8 };

static uint32_t bucket_count(const struct dictionary *dictionary)
{
    return (uint32_t)FIRST_BUCKETS << 2 * dictionary->growths;
}

static uint32_t bucket_of(const struct dictionary *dictionary, const struct dictionary_key *key)
{
    uint64_t rest = (uint64_t)key->detail << 32 | key->parent;
    return (uint32_t)(hash_step(hash_step(0, rest), key->what) >> 32) &
           (bucket_count(dictionary) - 1);
}

static void empty_buckets(struct dictionary *dictionary)
{
    memset(dictionary->buckets, 0, bucket_count(dictionary) * sizeof dictionary->buckets[0]);
}

static void link_entry(struct dictionary *dictionary, uint32_t number)
{
    struct dictionary_entry *entry = &dictionary->entries[number];
    uint32_t *bucket = &dictionary->buckets[bucket_of(dictionary, &entry->key)];
    entry->next = *bucket;
    *bucket = number;
}

uint32_t dictionary_find(const struct dictionary *dictionary, const struct dictionary_key *key)
{
    uint32_t number = dictionary->buckets[bucket_of(dictionary, key)];
    while (number && !same_key(&dictionary->entries[number].key, key))
        number = dictionary->entries[number].next;
    return number;
}

uint32_t dictionary_add(struct dictionary *dictionary, const struct dictionary_key *key)
{
    if (dictionary->count == bucket_count(dictionary) / 2 &&
        bucket_count(dictionary) < DICTIONARY_BUCKETS) {
        empty_buckets(dictionary);
        dictionary->growths++;
        for (uint32_t number = 1; number <= dictionary->count; number++)
            link_entry(dictionary, number);
    }
    dictionary->entries[++dictionary->count] = (struct dictionary_entry){.key = *key};
    link_entry(dictionary, dictionary->count);
    return dictionary->count;
}

void dictionary_clear(struct dictionary *dictionary)
{
    empty_buckets(dictionary);
    dictionary->count = dictionary->entries[0].value = 0;
}
