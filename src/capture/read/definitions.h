/* What a stream's ids stand for. Ids are dense unless a capture is damaged, so they are kept in
 * small pages: lookups seldom miss the cache, and a corrupt id costs one page. */
#ifndef CAPTURE_READ_DEFINITIONS_H
#define CAPTURE_READ_DEFINITIONS_H

#include "capture/format.h"

#include <glib.h>

enum definition_type {
    DEFINES_NODE,
    DEFINES_CONTEXT,
    DEFINES_METRIC,
    DEFINES_MODULE,
    DEFINES_NAME
};

enum { IDS_PER_PAGE = 128 };

static inline GHashTable *definitions_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

static inline void *page_key(enum definition_type type, uint64_t id)
{
    return GSIZE_TO_POINTER((type * (uint64_t)CAPTURE_MAX_ID + id) / IDS_PER_PAGE);
}

/* Returns 0 for an id that is not defined. */
static inline uint32_t definitions_get(GHashTable *pages, enum definition_type type, uint64_t id)
{
    const uint32_t *page =
        id < CAPTURE_MAX_ID ? g_hash_table_lookup(pages, page_key(type, id)) : NULL;
    return page ? page[id % IDS_PER_PAGE] : 0;
}

/* `id` must be valid. */
static inline void definitions_set(GHashTable *pages, enum definition_type type, uint64_t id,
                                   uint32_t value)
{
    uint32_t *page = g_hash_table_lookup(pages, page_key(type, id));
    if (!page)
        g_hash_table_insert(pages, page_key(type, id), page = g_new0(uint32_t, IDS_PER_PAGE));
    page[id % IDS_PER_PAGE] = value;
}

#endif
