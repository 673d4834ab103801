#include "profile/pprof/locations.h"

#include "profile/symbols/origin.h"

#include <inttypes.h>

struct tables {
    struct builder *builder;
    const Pprof__Profile *message;
    GHashTable *functions, *mappings; /* the message's, by id */
    GHashTable *origins;              /* by the id of a mapping */
};

static const struct origin *origin_of_mapping(struct tables *tables, const Pprof__Mapping *mapping)
{
    const char *path = pprof_text(tables->message, mapping->filename);
    const char *hex = pprof_text(tables->message, mapping->build_id);
    g_autoptr(GString) build_id = parse_build_id(hex);
    struct recorded_module module = {.path = {path, strlen(path)},
                                     .build_id = {build_id->str, build_id->len},
                                     .start = mapping->memory_start,
                                     .end = mapping->memory_limit};
    return *path ? intern_module(tables->builder, &module) : NULL;
}

/* Go's functions have no module in a capture, and must be the same ones here. */
static struct source_frame frame_of(struct tables *tables, const struct mapping *mapping,
                                    const char *name, const char *file, bool is_inlined)
{
    struct builder *builder = tables->builder;
    struct function function = {.name = intern_text(builder, *name ? name : "[unknown]"),
                                .file = intern_text(builder, file),
                                .mapping = g_str_has_suffix(file, ".go") ? NULL : mapping,
                                .is_imported = true};
    enum code_kind kind = is_marker_name(name) ? KIND_MARKER
                          : is_inlined         ? KIND_INLINED
                                               : KIND_NATIVE;
    return (struct source_frame){intern_function(builder, function), function.file, 0, kind};
}

static struct source_frame frame_of_line(struct tables *tables, const struct mapping *mapping,
                                         const Pprof__Line *line, bool is_inlined)
{
    const Pprof__Function *function =
        g_hash_table_lookup(tables->functions, GSIZE_TO_POINTER(line->function_id));
    const char *name = pprof_text(tables->message, function ? function->name : 0);
    if (function && !*name)
        name = pprof_text(tables->message, function->system_name);
    g_autofree char *spelled = g_str_has_prefix(name, "_Z") || g_str_has_prefix(name, "_R")
                                   ? spell_symbol(name, tables->builder->request->signatures)
                                   : g_strdup(name);
    struct source_frame frame =
        frame_of(tables, mapping, spelled,
                 pprof_text(tables->message, function ? function->filename : 0), is_inlined);
    frame.line = line->line > 0 && line->line <= UINT32_MAX ? (uint32_t)line->line : 0;
    return frame;
}

static struct source_frame unnamed_frame(struct tables *tables, const struct mapping *mapping,
                                         const Pprof__Location *from)
{
    const Pprof__Mapping *own =
        g_hash_table_lookup(tables->mappings, GSIZE_TO_POINTER(from->mapping_id));
    g_autofree char *name =
        mapping ? g_strdup_printf("%s+0x%" PRIx64, mapping->name,
                                  from->address - own->memory_start + own->file_offset)
                : g_strdup("");
    return frame_of(tables, mapping, name, "", false);
}

/* Equal locations of several files, or of one that is read again, are one. */
static struct location *intern_imported(struct builder *builder, struct location given)
{
    enum { FIXED_WORDS = 3, FRAME_WORDS = 3 };
    size_t words = FIXED_WORDS + FRAME_WORDS * (size_t)given.frame_count;
    g_autofree uint64_t *key = g_new(uint64_t, words);
    key[0] = OBJECT_IMPORTED_LOCATION;
    key[1] = (uintptr_t)given.mapping;
    key[2] = given.address;
    for (size_t i = 0; i < given.frame_count; i++) {
        uint64_t *of_frame = &key[FIXED_WORDS + FRAME_WORDS * i];
        of_frame[0] = (uintptr_t)given.frames[i].function;
        of_frame[1] = (uintptr_t)given.frames[i].file;
        of_frame[2] = given.frames[i].line;
    }
    bool is_new;
    size_t frames_size = given.frame_count * sizeof *given.frames;
    struct location *stored =
        intern_object(builder, key, words * sizeof *key, sizeof *stored + frames_size, &is_new);
    if (is_new) {
        *stored = given;
        stored->frames = memcpy(stored + 1, given.frames, frames_size);
        add_location(builder, stored);
    }
    return stored;
}

static struct location *convert_location(struct tables *tables, const Pprof__Location *from)
{
    const struct origin *origin =
        g_hash_table_lookup(tables->origins, GSIZE_TO_POINTER(from->mapping_id));
    const struct mapping *mapping = origin ? &origin->mapping : NULL;
    uint32_t count = (uint32_t)CLAMP(from->n_line, 1, UINT16_MAX);
    struct source_frame *frames = g_new(struct source_frame, count);
    if (from->n_line == 0)
        frames[0] = unnamed_frame(tables, mapping, from);
    for (size_t i = 0; i < MIN(count, from->n_line); i++)
        frames[i] = frame_of_line(tables, mapping, from->line[i], i + 1 < count);
    struct location *location =
        intern_imported(tables->builder, (struct location){.position = -1,
                                                           .mapping = mapping,
                                                           .address = from->address,
                                                           .frame_count = count,
                                                           .frames = frames});
    g_free(frames);
    return location;
}

GHashTable *pprof_add_locations(struct builder *builder, const Pprof__Profile *message)
{
    g_autoptr(GHashTable) functions = pair_table_new();
    g_autoptr(GHashTable) mappings = pair_table_new();
    g_autoptr(GHashTable) origins = pair_table_new();
    struct tables tables = {builder, message, functions, mappings, origins};
    for (size_t i = 0; i < message->n_function; i++)
        g_hash_table_insert(functions, GSIZE_TO_POINTER(message->function[i]->id),
                            message->function[i]);
    for (size_t i = 0; i < message->n_mapping; i++) {
        void *id = GSIZE_TO_POINTER(message->mapping[i]->id);
        g_hash_table_insert(mappings, id, message->mapping[i]);
        g_hash_table_insert(origins, id, (void *)origin_of_mapping(&tables, message->mapping[i]));
    }
    GHashTable *locations = pair_table_new();
    for (size_t i = 0; i < message->n_location; i++)
        g_hash_table_insert(locations, GSIZE_TO_POINTER(message->location[i]->id),
                            convert_location(&tables, message->location[i]));
    return locations;
}
