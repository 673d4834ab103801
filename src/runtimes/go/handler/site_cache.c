/* Go's code and tables never change, so an entry is good for as long as it stays. */
#include "os/handler/hash.h"
#include "runtimes/go/handler/site.h"

#include <string.h>

enum { ENTRY_COUNT = 8192, CACHED_SCOPES = 13, SITE_WORDS = 1 + CACHED_SCOPES };

_Static_assert(offsetof(struct go_site, scopes[CACHED_SCOPES]) == SITE_WORDS * sizeof(uint64_t),
               "an entry holds the start of a site");

/* The version is odd during a write, and a reader that sees it change discards its copy. No page of
 * this is touched in a process that has no Go. */
static struct entry {
    _Alignas(64) _Atomic uint64_t version;
    _Atomic uint64_t pc, words[SITE_WORDS];
} entries[ENTRY_COUNT];

static bool load(struct entry *entry, uint64_t pc, struct go_site *site)
{
    uint64_t words[SITE_WORDS];
    uint64_t version = atomic_load_explicit(&entry->version, memory_order_acquire);
    if (version % 2 || atomic_load_explicit(&entry->pc, memory_order_relaxed) != pc)
        return false;
    for (size_t i = 0; i < SITE_WORDS; i++)
        words[i] = atomic_load_explicit(&entry->words[i], memory_order_relaxed);
    atomic_thread_fence(memory_order_acquire);
    memcpy(site, words, sizeof words);
    return atomic_load_explicit(&entry->version, memory_order_relaxed) == version;
}

static void store(struct entry *entry, uint64_t pc, const struct go_site *site)
{
    uint64_t words[SITE_WORDS], version = entry->version;
    if (version % 2 || !atomic_compare_exchange_strong(&entry->version, &version, version + 1))
        return;
    atomic_thread_fence(memory_order_release);
    memcpy(words, site, sizeof words);
    atomic_store_explicit(&entry->pc, pc, memory_order_relaxed);
    for (size_t i = 0; i < SITE_WORDS; i++)
        atomic_store_explicit(&entry->words[i], words[i], memory_order_relaxed);
    atomic_store_explicit(&entry->version, version + 2, memory_order_release);
}

bool go_site_find(const struct go_view *view, uint64_t pc, struct go_site *site)
{
    struct entry *entry = &entries[hash_step(0, pc) % ENTRY_COUNT];
    bool is_live = sigwalk_walk_is_live(view->walk);
    if (is_live && load(entry, pc, site))
        return true;
    if (!go_site_read(view, pc, site))
        return false;
    if (is_live && site->count <= CACHED_SCOPES)
        store(entry, pc, site);
    return true;
}
