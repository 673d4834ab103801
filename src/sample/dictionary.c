#include "sample/dictionary.h"

#include "sample/handler/kernel.h"

#include <string.h>

static uint32_t bucket_of(const struct dictionary_key *key)
{
    uint64_t rest = (uint64_t)key->detail << 32 | key->parent;
    return (uint32_t)(mix_bits(key->what + mix_bits(rest)) % DICTIONARY_BUCKETS);
}

uint32_t dictionary_find(const struct dictionary *dictionary, const struct dictionary_key *key)
{
    uint32_t number = dictionary->buckets[bucket_of(key)];
    while (number && !same_key(&dictionary->entries[number].key, key))
        number = dictionary->entries[number].next;
    return number;
}

uint32_t dictionary_add(struct dictionary *dictionary, const struct dictionary_key *key)
{
    uint32_t *bucket = &dictionary->buckets[bucket_of(key)], number = ++dictionary->count;
    dictionary->entries[number] = (struct dictionary_entry){.key = *key, .next = *bucket};
    return *bucket = number;
}

void dictionary_clear(struct dictionary *dictionary)
{
    /* Bucket by bucket, so as to touch no page that was not in use. */
    for (; dictionary->count > 0; dictionary->count--)
        dictionary->buckets[bucket_of(&dictionary->entries[dictionary->count].key)] = 0;
    dictionary->entries[0].value = 0;
}
