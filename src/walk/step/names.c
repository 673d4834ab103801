/* Interned names of methods and stubs: a hash trie that only grows, with no lock. Unlike a table
 * with room for them all, it touches no more pages than its names fill. */
#include "os/handler/hash.h"
#include "walk/step/walk.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

enum { MAX_NAMES = 1 << 20, TEXT_SIZE = 128 << 20, ROOTS = 512, BRANCHES = 4, PARTS = 4 };

struct entry {
    struct sigwalk_name name;
    uint32_t hash;
    _Atomic uint32_t branches[BRANCHES];
    atomic_bool ready;
};

/* Address space only: pages are touched as they are used. Entry 0 stands for no name. */
struct table {
    _Atomic uint64_t last_id, text_used;
    _Atomic uint32_t roots[ROOTS];
    struct entry entries[MAX_NAMES];
    char text[TEXT_SIZE];
};

HOT_DATA static struct table *_Atomic shared_table;

HOT_DATA _Atomic uint32_t names_newest_id;

bool names_reserve(void)
{
    if (shared_table)
        return true;
    long address = cpu_syscall(SYS_mmap, 0, sizeof(struct table), PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (address < 0)
        return false;
    struct table *none = NULL;
    if (!atomic_compare_exchange_strong(&shared_table, &none, (struct table *)address))
        cpu_syscall(SYS_munmap, address, sizeof(struct table), 0, 0, 0, 0);
    return true;
}

const struct sigwalk_name *sigwalk_name_get(uint32_t id)
{
    struct table *table = shared_table;
    return table && id < MAX_NAMES && table->entries[id].ready ? &table->entries[id].name : NULL;
}

/* A name's strings, which are stored one after another with their NULs. */
struct key {
    const char *parts[PARTS];
    size_t sizes[PARTS], total;
    uint32_t hash;
};

static struct key key_of(const struct sigwalk_name *name)
{
    struct key key = {.parts = {name->holder, name->method, name->signature, name->file}};
    uint64_t hash = 0;
    for (size_t i = 0; i < PARTS; i++) {
        key.parts[i] = key.parts[i] ? key.parts[i] : "";
        do
            hash = hash_step(hash, (uint8_t)key.parts[i][key.sizes[i]]);
        while (key.parts[i][key.sizes[i]++]);
        key.total += key.sizes[i];
    }
    key.hash = (uint32_t)hash;
    return key;
}

static bool matches(const struct entry *entry, const struct key *key)
{
    const char *text = entry->name.holder;
    for (size_t i = 0; i < PARTS; text += key->sizes[i++])
        if (entry->hash != key->hash || memcmp(text, key->parts[i], key->sizes[i]) != 0)
            return false;
    return true;
}

static uint32_t create(struct table *table, const struct key *key)
{
    uint64_t start = atomic_fetch_add(&table->text_used, key->total);
    uint64_t id = atomic_fetch_add(&table->last_id, 1) + 1;
    if (start + key->total > TEXT_SIZE || id >= MAX_NAMES)
        return 0;
    char *parts[PARTS], *text = table->text + start;
    for (size_t i = 0; i < PARTS; text += key->sizes[i++])
        parts[i] = memcpy(text, key->parts[i], key->sizes[i]);
    struct entry *entry = &table->entries[id];
    entry->name = (struct sigwalk_name){sizeof entry->name, parts[0], parts[1], parts[2], parts[3]};
    entry->hash = key->hash;
    entry->ready = true;
    uint32_t newest = names_newest_id;
    while (newest < id && !atomic_compare_exchange_weak(&names_newest_id, &newest, (uint32_t)id))
        continue;
    return (uint32_t)id;
}

uint32_t sigwalk_name_intern(const struct sigwalk_name *name)
{
    if (!name || name->size < offsetof(struct sigwalk_name, file) + sizeof name->file ||
        !names_reserve())
        return 0;
    struct table *table = shared_table;
    struct key key = key_of(name);
    _Atomic uint32_t *link = &table->roots[key.hash % ROOTS];
    for (uint32_t path = key.hash / ROOTS, created = 0;; path /= BRANCHES) {
        uint32_t id = *link;
        if (!id) {
            created = created ? created : create(table, &key);
            if (!created || atomic_compare_exchange_strong(link, &id, created))
                return created;
        }
        if (matches(&table->entries[id], &key))
            return id;
        link = &table->entries[id].branches[path % BRANCHES];
    }
}
