/* Names each distinct address once, in order, from the best source that there is. */
#include "profile/symbols/origin.h"

#include <inttypes.h>
#include <string.h>

struct naming {
    struct builder *builder;
    struct origin *origin;
    struct binary *binary;
};

static const char *offset_name(struct builder *builder, const struct origin *origin,
                               uint64_t address)
{
    g_autofree char *name = g_strdup_printf("%s+0x%" PRIx64, origin->mapping.name, address);
    return intern_text(builder, name);
}

static void name_plainly(struct builder *builder, const struct origin *origin, struct site *site,
                         const char *name)
{
    name_site(builder, origin, site, &(struct named_frame){name, builder->empty, 0}, 1);
}

static const char *function_name(struct naming *naming, uint64_t address)
{
    struct extent extent;
    g_autofree char *name = binary_function(naming->binary, address, &extent);
    return name ? intern_text(naming->builder, name)
                : offset_name(naming->builder, naming->origin, extent.start);
}

static void take_inlines(size_t index, struct named_frame *frames, size_t depth, void *data)
{
    struct naming *naming = data;
    struct site *site = g_ptr_array_index(naming->origin->sites, index);
    for (size_t i = 0; i < depth; i++) {
        frames[i].name = frames[i].name ? intern_text(naming->builder, frames[i].name)
                                        : function_name(naming, site->address);
        frames[i].file = intern_text(naming->builder, frames[i].file);
    }
    name_site(naming->builder, naming->origin, site, frames, depth);
    site->must_save = true;
}

static void note_unread_split_dwarf(struct builder *builder, const struct origin *origin)
{
    g_autofree char *package = g_strconcat(origin->file.path, ".dwp", NULL);
    if (g_file_test(package, G_FILE_TEST_EXISTS))
        add_note(builder,
                 "%s.dwp cannot be read, so inlined frames are missing: keep the .dwo files where "
                 "they were compiled, or use elfutils 0.191 or later (this is %s)",
                 origin->mapping.path, dwfl_version(NULL));
    else
        add_note(builder,
                 "the .dwo files of %s are missing, and with them its inlined frames: keep them "
                 "where they were compiled, or build without -gsplit-dwarf",
                 origin->mapping.path);
}

static void note_unread_zstd(struct builder *builder, struct binary *binary)
{
    const char *path = binary_unread_zstd(binary);
    if (path)
        add_note(builder,
                 "%s has debug sections compressed with zstd, which this elfutils (%s) cannot "
                 "read, so lines and inlined frames are missing: convert them with 'objcopy "
                 "--compress-debug-sections=zlib', or use elfutils 0.189 or later",
                 path, dwfl_version(NULL));
}

static void name_from_binary(struct builder *builder, struct origin *origin, struct binary *binary,
                             enum name_quality quality)
{
    struct naming naming = {.builder = builder, .origin = origin, .binary = binary};
    GPtrArray *sites = origin->sites;
    uint64_t *addresses = g_new(uint64_t, sites->len);
    for (size_t i = 0; i < sites->len; i++)
        addresses[i] = ((struct site *)sites->pdata[i])->address;
    if (!binary_inlines(binary, addresses, sites->len, take_inlines, &naming)) {
        note_unread_split_dwarf(builder, origin);
        quality = NAMES_FROM_SYMBOLS;
    }

    for (size_t i = 0; i < sites->len; i++) {
        struct site *site = sites->pdata[i];
        if (site->must_save ||
            (site->frames && quality <= origin->quality && !binary->with_parameters))
            continue;
        name_plainly(builder, origin, site, function_name(&naming, site->address));
        site->must_save = true;
    }
    origin->quality = quality;
    g_free(addresses);
}

/* Names what is left, with no file to go by. Returns whether any stays a bare offset. */
static bool name_the_rest(struct builder *builder, struct origin *origin)
{
    bool any_bare = false;
    for (size_t i = 0; i < origin->sites->len; i++) {
        struct site *site = origin->sites->pdata[i];
        if (site->frames)
            continue;
        const struct symbol *symbol =
            origin->exports ? symbol_covering(origin->exports, site->address) : NULL;
        g_autofree char *name =
            symbol ? spell_symbol(symbol->name, builder->request->signatures) : NULL;
        name_plainly(builder, origin, site,
                     name              ? intern_text(builder, name)
                     : origin->process ? intern_text(builder, "[unknown]")
                                       : offset_name(builder, origin, site->address));
        any_bare = any_bare || !name;
    }
    return any_bare;
}

static bool is_all_named(const struct origin *origin)
{
    for (size_t i = 0; i < origin->sites->len; i++)
        if (!((const struct site *)origin->sites->pdata[i])->frames)
            return false;
    return true;
}

static bool has_cxx_names(const struct origin *origin)
{
    for (size_t i = 0; i < origin->sites->len; i++) {
        const struct site *site = origin->sites->pdata[i];
        if (site->frames && strstr(site->frames->function->name, "::"))
            return true;
    }
    return false;
}

/* Saved names stand, unless debug information has been installed since they were saved. They have
 * no parameters, so those always come from the file. */
static void name_module(struct builder *builder, struct origin *origin)
{
    bool all_named = is_all_named(origin);
    bool signatures = builder->request->signatures;
    if (all_named && origin->quality == NAMES_FROM_DWARF && !signatures)
        return;
    const char *problem;
    struct binary *binary = binary_open(&origin->file, &problem);
    if (binary) {
        enum name_quality quality =
            binary_dwarf(binary, &(uint64_t){0}) ? NAMES_FROM_DWARF : NAMES_FROM_SYMBOLS;
        if (quality != NAMES_FROM_DWARF)
            note_unread_zstd(builder, binary);
        binary->with_parameters = signatures;
        if (!all_named || quality > origin->quality || (signatures && quality == origin->quality))
            name_from_binary(builder, origin, binary, quality);
        binary_close(binary);
    } else if (name_the_rest(builder, origin)) {
        origin->problem = problem;
        add_note(builder, "%s %s, so %s shown as %s+0xOFFSET", origin->mapping.path, problem,
                 origin->exports ? "all but its exported functions are" : "its code is",
                 origin->mapping.name);
    } else if (signatures && has_cxx_names(origin)) {
        add_note(builder, "%s %s, so its names have no parameters", origin->mapping.path, problem);
    }
}

static void name_kernel(struct builder *builder, struct origin *origin)
{
    const char *problem = is_all_named(origin) ? NULL : name_from_kallsyms(builder, origin);
    if (name_the_rest(builder, origin) && problem) {
        origin->problem = problem;
        add_note(builder, "[kernel] %s, so its frames have no names", problem);
    }
}

static int compare_sites(const void *left, const void *right)
{
    const struct site *a = *(struct site *const *)left, *b = *(struct site *const *)right;
    return (a->address > b->address) - (a->address < b->address);
}

void name_addresses(struct builder *builder)
{
    for (size_t i = 0; i < builder->origins->len; i++) {
        struct origin *origin = builder->origins->pdata[i];
        show_progress(builder, "naming", i, builder->origins->len);
        g_ptr_array_sort(origin->sites, compare_sites);
        if (origin->process && !is_all_named(origin)) {
            read_perf_map(builder, origin);
            name_the_rest(builder, origin);
        } else if (!origin->process && is_kernel(&origin->mapping)) {
            name_kernel(builder, origin);
        } else if (!origin->process && origin->sites->len > 0) {
            name_module(builder, origin);
        }
        for (size_t j = 0; j < origin->sites->len; j++) {
            const struct site *site = origin->sites->pdata[j];
            for (size_t k = 0; k < G_N_ELEMENTS(site->locations); k++) {
                if (!site->locations[k])
                    continue;
                site->locations[k]->frames = site->frames;
                site->locations[k]->frame_count = site->frame_count;
            }
        }
    }
}
