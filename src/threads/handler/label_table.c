#include "threads/handler/label_table.h"

#include "hot_code.h"
#include "os/handler/hash.h"

/* Open addressing in a half-empty table. A search looks as far as any claim has ever gone. */
enum { BUCKETS = 2 * MAX_LABELLED_THREADS, SET_BITS = 13 };
_Static_assert(MAX_LABELLED_THREADS == 1 << SET_BITS, "a set's number fills the low bits");

/* A bucket holds a thread's id, which is a user-space address, above the number of its set. */
static _Atomic uint64_t buckets[BUCKETS];
HOT_DATA static _Atomic uint32_t longest_search;
static _Atomic uint64_t sets_taken[MAX_LABELLED_THREADS / 64];
static _Atomic uint64_t *bucket_of_set[MAX_LABELLED_THREADS];
static struct label_set sets[MAX_LABELLED_THREADS];

HOT_IN_WALK bool labels_in_use(void)
{
    return atomic_load_explicit(&longest_search, memory_order_relaxed) > 0;
}

static _Atomic uint64_t *bucket_for(uintptr_t thread, uint32_t attempt)
{
    return &buckets[(hash_step(hash_step(0, thread), 0) + attempt) % BUCKETS];
}

struct label_set *label_set_find(uintptr_t thread)
{
    uint32_t attempts = atomic_load(&longest_search);
    for (uint32_t attempt = 0; thread && attempt < attempts; attempt++) {
        uint64_t entry = atomic_load(bucket_for(thread, attempt));
        if ((entry ^ (uint64_t)thread << SET_BITS) < MAX_LABELLED_THREADS)
            return &sets[entry % MAX_LABELLED_THREADS];
    }
    return NULL;
}

static int take_set(void)
{
    for (int word = 0; word < MAX_LABELLED_THREADS / 64; word++) {
        for (uint64_t taken; (taken = atomic_load(&sets_taken[word])) != UINT64_MAX;) {
            int bit = __builtin_ctzll(~taken);
            if (!(atomic_fetch_or(&sets_taken[word], UINT64_C(1) << bit) >> bit & 1))
                return word * 64 + bit;
        }
    }
    return -1;
}

struct label_set *label_set_claim(uintptr_t thread)
{
    int number = take_set();
    if (number < 0)
        return NULL;
    uint64_t entry = (uint64_t)thread << SET_BITS | (unsigned)number;
    uint32_t attempt = 0;
    while (!atomic_compare_exchange_strong(bucket_for(thread, attempt), &(uint64_t){0}, entry))
        attempt++;
    bucket_of_set[number] = bucket_for(thread, attempt);
    for (uint32_t longest = atomic_load(&longest_search); longest <= attempt;)
        atomic_compare_exchange_weak(&longest_search, &longest, attempt + 1);
    return &sets[number];
}

void label_set_release(struct label_set *set)
{
    size_t number = (size_t)(set - sets);
    atomic_store(&set->live, 0);
    atomic_store(bucket_of_set[number], 0);
    atomic_fetch_and(&sets_taken[number / 64], ~(UINT64_C(1) << number % 64));
}

void label_sets_keep_only(uintptr_t thread)
{
    struct label_set *kept = label_set_find(thread);
    for (size_t i = 0; labels_in_use() && i < BUCKETS; i++) {
        uint64_t entry = atomic_load(&buckets[i]);
        size_t number = entry % MAX_LABELLED_THREADS;
        if (entry && &sets[number] != kept) {
            bucket_of_set[number] = &buckets[i];
            label_set_release(&sets[number]);
        }
    }
}

unsigned labels_copy(uintptr_t thread, struct label labels[SIGWALK_MAX_LABELS])
{
    const struct label_set *set = label_set_find(thread);
    unsigned count = 0;
    for (uint32_t live = set ? atomic_load(&set->live) : 0; live; live &= live - 1)
        labels[count++] = set->labels[__builtin_ctz(live)];
    return count;
}
