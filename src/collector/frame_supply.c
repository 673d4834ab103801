#include "collector/frame_supply.h"

#include <string.h>

static debug_frame_reader *read_section;

/* The files that had none. A build runs the same few files thousands of times. */
static GHashTable *lacking;

void frame_supply_read_with(debug_frame_reader *reader)
{
    read_section = reader;
    lacking = lacking ? lacking : g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static GBytes *section_of(const struct sigwalk_module *module)
{
    g_autofree char *build_id = g_base64_encode(module->build_id, module->build_id_size);
    g_autofree char *key = g_strconcat(build_id, module->path, NULL);
    if (!read_section || module->path[0] != '/' || g_hash_table_contains(lacking, key))
        return NULL;
    GBytes *section = read_section(module->path, module->build_id, module->build_id_size);
    if (!section && module->build_id_size)
        g_hash_table_add(lacking, g_steal_pointer(&key));
    return section;
}

bool frame_supply_send(struct frame_supply *supply, uint32_t id,
                       const struct sigwalk_module *module)
{
    g_autoptr(GBytes) section = section_of(module);
    if (!section)
        return true;
    size_t size, room = MAX_FRAME_INDEX_SIZE - supply->used;
    const uint8_t *bytes = g_bytes_get_data(section, &size);
    /* It is sorted where no process can change it meanwhile. */
    g_autofree struct frame_index *index = g_malloc(room);
    size_t index_size = frame_index_build(bytes, size, module->bias, index, room);
    if (!index_size || supply->count == MAX_FRAME_INDEXES)
        return !index_size && 2 * size < room;

    struct channel_header *header = supply->header;
    memcpy((char *)header + FRAME_INDEXES_OFFSET + supply->used, index, index_size);
    header->frame_indexes[supply->count].module = id;
    header->frame_indexes[supply->count].offset = (uint32_t)supply->used;
    atomic_store(&header->frame_index_count, ++supply->count);
    supply->used += (index_size + 7) & ~(size_t)7;
    return true;
}
