#include "report/pprof/tables.h"

#include <zlib.h>

enum { GZIP_WINDOW = 16 + MAX_WBITS, GZIP_MEMORY = 8, BLOCK_SIZE = 1 << 16 };

/* The leaf of a stack as a pprof location, and the stack that remains above it. */
struct step {
    uint32_t location, rest;
};

struct pprof {
    bool has_plain_keys;
    const struct profile *profile;
    FILE *out;
    z_stream gzip;
    GByteArray *pending;
    GHashTable *strings, *functions, *locations; /* each to its id */
    struct step *steps;                          /* by stack; 0 until needed */
};

static void compress_pending(struct pprof *pprof, int flush)
{
    pprof->gzip.next_in = pprof->pending->data;
    pprof->gzip.avail_in = pprof->pending->len;
    do {
        uint8_t block[BLOCK_SIZE];
        pprof->gzip.next_out = block;
        pprof->gzip.avail_out = sizeof block;
        deflate(&pprof->gzip, flush);
        fwrite(block, 1, sizeof block - pprof->gzip.avail_out, pprof->out);
    } while (pprof->gzip.avail_out == 0);
    g_byte_array_set_size(pprof->pending, 0);
}

void pprof_write(struct pprof *pprof, const Pprof__Profile *piece)
{
    guint used = pprof->pending->len;
    g_byte_array_set_size(pprof->pending, used + (guint)pprof__profile__get_packed_size(piece));
    pprof__profile__pack(piece, pprof->pending->data + used);
    if (pprof->pending->len >= BLOCK_SIZE)
        compress_pending(pprof, Z_NO_FLUSH);
}

/* Looks up a run of numbers. One that is new gets the next id, and sets `is_new`. */
static uint32_t id_of(GHashTable *table, const void *numbers, size_t size, bool *is_new)
{
    g_autoptr(GBytes) key = g_bytes_new(numbers, size);
    uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(table, key));
    *is_new = id == 0;
    if (*is_new) {
        id = g_hash_table_size(table) + 1;
        g_hash_table_insert(table, g_bytes_ref(key), GUINT_TO_POINTER(id));
    }
    return id;
}

int64_t pprof_string(struct pprof *pprof, const char *text)
{
    bool is_new;
    uint32_t id = id_of(pprof->strings, text, strlen(text), &is_new);
    if (is_new)
        PPROF_WRITE_ONE(pprof, string_table, (char *)text);
    return id - 1;
}

int64_t pprof_key(struct pprof *pprof, const char *text)
{
    if (!pprof->has_plain_keys)
        return pprof_string(pprof, text);
    g_autofree char *key = g_strconcat(g_ascii_isdigit(*text) ? "_" : "", text, NULL);
    return pprof_string(pprof, g_strcanon(key, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_'));
}

/* A line has no file of its own, so a function that spans files is one function in each. With no
 * system name, readers take the name as it is, and strip nothing from it. */
static uint32_t function_id(struct pprof *pprof, const struct source_frame *frame)
{
    Pprof__Function function = PPROF__FUNCTION__INIT;
    function.name = pprof_string(pprof, frame->function->name);
    function.filename = pprof_string(pprof, *frame->file ? frame->file : frame->function->file);
    int64_t key[] = {function.name, function.filename};
    bool is_new;
    function.id = id_of(pprof->functions, key, sizeof key, &is_new);
    if (is_new)
        PPROF_WRITE_ONE(pprof, function, &function);
    return (uint32_t)function.id;
}

/* `parts` are locations of the profile, innermost first. */
static void write_location(struct pprof *pprof, uint32_t id, const GArray *parts)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    Pprof__Location location = PPROF__LOCATION__INIT;
    for (guint i = 0; i < parts->len; i++) {
        const struct location *part =
            location_at(pprof->profile, g_array_index(parts, uint32_t, i));
        location.mapping_id = part->mapping ? part->mapping->id + 1 : 0;
        location.address = part->address;
        for (uint32_t j = 0; j < part->frame_count; j++) {
            Pprof__Line line = PPROF__LINE__INIT;
            line.function_id = function_id(pprof, &part->frames[j]);
            line.line = part->frames[j].line;
            g_ptr_array_add(lines, g_memdup2(&line, sizeof line));
        }
    }
    location.id = id;
    location.n_line = lines->len;
    location.line = (Pprof__Line **)lines->pdata;
    PPROF_WRITE_ONE(pprof, location, &location);
}

/* A runtime's inlined methods join the method that they were compiled into. */
static struct step find_step(struct pprof *pprof, uint32_t stack)
{
    g_autoptr(GArray) parts = g_array_new(false, false, sizeof(uint32_t));
    for (bool inlined = true; inlined && stack; stack = stack_at(pprof->profile, stack).parent) {
        const struct location *part =
            location_at(pprof->profile, stack_at(pprof->profile, stack).location);
        g_array_append_vals(parts, &part->id, 1);
        inlined = part->frames[part->frame_count - 1].kind == KIND_INLINED;
    }
    bool is_new;
    uint32_t id = id_of(pprof->locations, parts->data, parts->len * sizeof(uint32_t), &is_new);
    if (is_new)
        write_location(pprof, id, parts);
    return (struct step){id, stack};
}

void pprof_locations(struct pprof *pprof, uint32_t stack, GArray *ids)
{
    g_array_set_size(ids, 0);
    for (; stack; stack = pprof->steps[stack].rest) {
        if (!pprof->steps[stack].location)
            pprof->steps[stack] = find_step(pprof, stack);
        uint64_t id = pprof->steps[stack].location;
        g_array_append_val(ids, id);
    }
}

/* Each mapping says that it is fully named, or readers would look for its file and name it again,
 * perhaps from another build. */
static void write_mapping(struct pprof *pprof, const struct mapping *from)
{
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    mapping.id = from->id + 1;
    mapping.memory_start = from->start;
    mapping.memory_limit = from->end;
    mapping.filename = pprof_string(pprof, from->path);
    mapping.build_id = pprof_string(pprof, from->build_id);
    mapping.has_functions = mapping.has_filenames = true;
    mapping.has_line_numbers = mapping.has_inline_frames = true;
    PPROF_WRITE_ONE(pprof, mapping, &mapping);
}

/* Readers take the first mapping for the program, so libraries go last. */
static void write_mappings(struct pprof *pprof, const GPtrArray *mappings)
{
    for (int libraries = false; libraries <= true; libraries++) {
        for (guint i = 0; i < mappings->len; i++) {
            const struct mapping *mapping = mappings->pdata[i];
            if ((strstr(mapping->name, ".so") || mapping->path[0] != '/') == libraries)
                write_mapping(pprof, mapping);
        }
    }
}

static GHashTable *new_table(void)
{
    return g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
}

struct pprof *pprof_open(const struct profile *profile, bool has_plain_keys, FILE *out)
{
    struct pprof *pprof = g_new(struct pprof, 1);
    *pprof = (struct pprof){.profile = profile,
                            .out = out,
                            .pending = g_byte_array_new(),
                            .strings = new_table(),
                            .functions = new_table(),
                            .locations = new_table(),
                            .steps = g_new0(struct step, profile->stacks->len)};
    if (deflateInit2(&pprof->gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, GZIP_MEMORY,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        g_error("out of memory");
    pprof_string(pprof, "");
    write_mappings(pprof, profile->mappings);
    pprof->has_plain_keys = has_plain_keys;
    return pprof;
}

void pprof_close(struct pprof *pprof)
{
    compress_pending(pprof, Z_FINISH);
    deflateEnd(&pprof->gzip);
    g_byte_array_unref(pprof->pending);
    g_hash_table_unref(pprof->strings);
    g_hash_table_unref(pprof->functions);
    g_hash_table_unref(pprof->locations);
    g_free(pprof->steps);
    g_free(pprof);
}
