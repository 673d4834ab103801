/* The memory of every cache. It is one huge page where the kernel allows, because a walk reads it
 * at random, long after the last walk's TLB entries are gone. */
#ifndef RUNTIMES_HOTSPOT_HANDLER_CACHES_H
#define RUNTIMES_HOTSPOT_HANDLER_CACHES_H

#include <stdatomic.h>
#include <stdint.h>

#define GET(place) atomic_load_explicit(&(place), memory_order_relaxed)
#define SET(place, value) atomic_store_explicit(&(place), value, memory_order_relaxed)

enum { CACHES_SIZE = 2 << 20, CALL_COUNT = 15 << 10, LEAF_COUNT = 8 << 10, LINE_COUNT = 32 << 10 };
enum { THREAD_COUNT = 4 << 10, SCOPES_PER_ENTRY = 4 };

/* A site with more scopes than fit goes on in the following entries, under the same pc. The
 * version is odd during a write, and a reader that sees it change discards its copy. */
struct site_entry {
    _Alignas(64) _Atomic uint32_t version;
    _Atomic uint32_t compile_id; /* never reused, unlike the nmethod's address */
    _Atomic uint64_t pc;
    _Atomic uint32_t blob_offset, frame_size;
    _Atomic uint16_t count, first;
    _Atomic uint8_t tier;
    _Atomic uint64_t scopes[SCOPES_PER_ENTRY];
};

/* A method's name and line. `check` is key ^ value, so a torn or empty entry matches no key. */
struct line_entry {
    _Atomic uint64_t check, value;
};

struct caches {
    struct site_entry calls[CALL_COUNT];
    struct site_entry leaves[LEAF_COUNT]; /* apart, because there are too many to keep */
    struct line_entry lines[LINE_COUNT];
    _Atomic uint64_t threads[THREAD_COUNT]; /* JavaThreads by tid, checked before use */
};
_Static_assert(sizeof(struct caches) <= CACHES_SIZE, "the caches must fit");

/* Set before the plug-in is registered. NULL if there was no memory. */
extern struct caches *hotspot_caches __attribute__((visibility("hidden")));

#endif
