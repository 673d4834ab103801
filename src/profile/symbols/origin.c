#include "profile/symbols/origin.h"

#include <string.h>

static struct origin *intern_origin(struct builder *builder, const uint64_t *key, size_t key_size,
                                    bool *is_new)
{
    struct origin *origin = intern_object(builder, key, key_size, sizeof *origin, is_new);
    if (*is_new) {
        origin->sites = g_ptr_array_new();
        for (size_t i = 0; i < G_N_ELEMENTS(origin->location_ids); i++)
            origin->location_ids[i] = g_hash_table_new(NULL, NULL);
        g_ptr_array_add(builder->origins, origin);
    }
    return origin;
}

struct origin *intern_module(struct builder *builder, const struct recorded_module *module)
{
    g_autofree char *hex =
        spell_build_id((const uint8_t *)module->build_id.bytes, module->build_id.size);
    struct file_identity file = {.build_id = intern_text(builder, hex)};
    if (!*file.build_id) {
        file.size = module->file_size;
        file.modified_ns = module->modified_ns;
    }

    const char *shown = intern_recorded(builder, module->path);
    uint64_t key[] = {OBJECT_ORIGIN, (uintptr_t)shown, (uintptr_t)file.build_id, file.size,
                      file.modified_ns};
    bool is_new;
    struct origin *origin = intern_origin(builder, key, sizeof key, &is_new);
    if (!is_new)
        return origin;

    const char *slash = strrchr(shown, '/'), *name = slash ? slash + 1 : shown;
    GPtrArray *mappings = builder->profile->mappings;
    file.path =
        g_string_chunk_insert_len(builder->strings, module->path.bytes, (gssize)module->path.size);
    file.fetch = builder->request->fetch;
    origin->file = file;
    origin->mapping = (struct mapping){.id = mappings->len,
                                       .path = shown,
                                       .name = intern_text(builder, *name ? name : "[unknown]"),
                                       .build_id = file.build_id,
                                       .start = module->start - module->bias,
                                       .end = module->end - module->bias};
    g_ptr_array_add(mappings, &origin->mapping);
    return origin;
}

struct origin *intern_generated_code(struct builder *builder, const struct process *process)
{
    uint64_t key[] = {OBJECT_ORIGIN, process->id};
    bool is_new;
    struct origin *origin = intern_origin(builder, key, sizeof key, &is_new);
    origin->process = process;
    return origin;
}

void origin_release(struct origin *origin)
{
    g_ptr_array_unref(origin->sites);
    for (size_t i = 0; i < G_N_ELEMENTS(origin->location_ids); i++)
        g_hash_table_unref(origin->location_ids[i]);
    g_clear_pointer(&origin->exports, symbol_table_free);
}

void add_exports(struct builder *builder, struct origin *origin, struct record_reader *reader)
{
    if (!origin)
        return;
    if (!origin->exports)
        origin->exports = symbol_table_new();
    for (struct recorded_export function; record_next_export(reader, &function);) {
        struct symbol symbol = {.start = function.address,
                                .size = function.size,
                                .name = intern_recorded(builder, function.name),
                                .is_public = true};
        /* Every dictionary of every process repeats them. */
        uint64_t key[] = {OBJECT_EXPORT, (uintptr_t)origin, symbol.start, (uintptr_t)symbol.name};
        bool is_new;
        intern_object(builder, key, sizeof key, 0, &is_new);
        if (is_new)
            symbol_table_add(origin->exports, symbol);
    }
}

struct site *intern_site(struct builder *builder, struct origin *origin, uint64_t address)
{
    uint64_t key[] = {OBJECT_SITE, (uintptr_t)origin, address};
    bool is_new;
    struct site *site = intern_object(builder, key, sizeof key, sizeof *site, &is_new);
    if (is_new) {
        site->address = address;
        g_ptr_array_add(origin->sites, site);
    }
    return site;
}

size_t first_site_from(const struct origin *origin, uint64_t address)
{
    size_t low = 0, high = origin->sites->len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (((const struct site *)origin->sites->pdata[middle])->address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const struct mapping *mapping_of(const struct origin *origin)
{
    return origin->process ? NULL : &origin->mapping;
}

uint32_t intern_address(struct builder *builder, struct origin *origin, uint64_t address,
                        bool guessed)
{
    GHashTable *ids = origin->location_ids[guessed];
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(ids, GSIZE_TO_POINTER(address)));
    if (number)
        return number - 1;
    struct location *location = builder_alloc(builder, sizeof *location);
    *location = (struct location){
        .position = -1, .mapping = mapping_of(origin), .address = address, .guessed = guessed};
    intern_site(builder, origin, address)->locations[guessed] = location;
    g_hash_table_insert(ids, GSIZE_TO_POINTER(address),
                        GUINT_TO_POINTER(add_location(builder, location) + 1));
    return location->id;
}

static enum code_kind kind_of(const struct origin *origin)
{
    return g_strcmp0(origin->mapping.name, "libjvm.so") == 0 ? KIND_VM : KIND_NATIVE;
}

void name_site(struct builder *builder, const struct origin *origin, struct site *site,
               const struct named_frame *frames, size_t count)
{
    struct source_frame *stored = builder_alloc(builder, count * sizeof *stored);
    for (size_t i = 0; i < count; i++) {
        struct function function = {
            .name = frames[i].name, .file = frames[i].file, .mapping = mapping_of(origin)};
        stored[i] =
            (struct source_frame){intern_function(builder, function), frames[i].file,
                                  frames[i].line, i + 1 < count ? KIND_INLINED : kind_of(origin)};
    }
    site->frames = stored;
    site->frame_count = (uint32_t)count;
}

void add_saved_symbols(struct builder *builder, const struct symbols_subject *subject,
                       struct record_reader *reader)
{
    struct origin *origin =
        subject->is_generated_code
            ? intern_generated_code(builder, intern_process(builder, subject->pid, subject->stream))
            : intern_module(builder, &subject->module);
    enum name_quality quality =
        subject->quality >= NAMES_FROM_DWARF ? NAMES_FROM_DWARF : NAMES_FROM_SYMBOLS;
    origin->quality = origin->quality ? MIN(origin->quality, quality) : quality;

    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    struct named_frame frames[MAX_INLINE_DEPTH];
    for (struct recorded_site site; record_next_site(reader, &site);) {
        for (size_t i = 0; i < site.new_text_count; i++)
            g_ptr_array_add(texts, (char *)intern_recorded(builder, site.new_texts[i]));
        for (size_t i = 0; i < site.depth; i++)
            frames[i] =
                (struct named_frame){texts->pdata[site.frames[i].name],
                                     texts->pdata[site.frames[i].file], site.frames[i].line};
        name_site(builder, origin, intern_site(builder, origin, site.address), frames, site.depth);
    }
}
