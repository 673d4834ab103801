#include "profile/builder.h"

#include <string.h>

enum { LONGEST_TEXT = 1 << 14 };

static const uint64_t golden_ratio = 0x9e3779b97f4a7c15;

struct object_key {
    const uint64_t *words;
    size_t size;
};

static guint hash_object(const void *pointer)
{
    const struct object_key *key = pointer;
    uint64_t hash = 0;
    for (size_t i = 0; i < key->size / sizeof *key->words; i++)
        hash = (hash ^ hash >> 32 ^ key->words[i]) * golden_ratio;
    return (guint)(hash >> 32);
}

static gboolean same_object(const void *left, const void *right)
{
    const struct object_key *a = left, *b = right;
    return a->size == b->size && memcmp(a->words, b->words, a->size) == 0;
}

static guint hash_pair(const void *key)
{
    return (guint)(GPOINTER_TO_SIZE(key) * golden_ratio >> 32);
}

GHashTable *pair_table_new(void)
{
    return g_hash_table_new(hash_pair, NULL);
}

static struct profile *profile_new(void)
{
    struct profile *profile = g_new(struct profile, 1);
    *profile = (struct profile){
        .mappings = g_ptr_array_new(),
        .functions = g_ptr_array_new(),
        .locations = g_ptr_array_new(),
        .processes = g_ptr_array_new(),
        .threads = g_ptr_array_new(),
        .metrics = g_ptr_array_new(),
        .contexts = g_ptr_array_new(),
        .notes = g_ptr_array_new(),
        .stacks = g_array_new(false, true, sizeof(struct stack)),
        .tallies = g_array_new(false, false, sizeof(struct tally)),
        .slices = g_array_new(false, false, sizeof(struct slice)),
        .branches = g_array_new(false, false, sizeof(struct branch)),
        .totals.truncations = g_array_new(false, false, sizeof(struct truncation_count)),
        .command = "",
    };
    g_array_set_size(profile->stacks, 1);
    return profile;
}

struct builder *builder_new(const struct profile_request *request)
{
    struct builder *builder = g_new(struct builder, 1);
    *builder = (struct builder){
        .profile = profile_new(),
        .request = request,
        .to_ns = UINT64_MAX,
        .strings = g_string_chunk_new(1 << 16),
        .blocks = g_ptr_array_new_with_free_func(g_free),
        .objects = g_hash_table_new(hash_object, same_object),
        .stack_ids = pair_table_new(),
        .tally_ids = pair_table_new(),
        .latest_slices = g_array_new(false, true, sizeof(struct latest_slice)),
        .note_set = pair_table_new(),
        .recorded_notes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .told = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .tids = pair_table_new(),
        .pids = pair_table_new(),
        .facts = g_array_new(false, true, sizeof(struct stack_facts)),
        .origins = g_ptr_array_new(),
    };
    builder->profile->builder = builder;
    builder->empty = intern_text(builder, "");
    builder->profile->filters =
        intern_text(builder, request->description ? request->description : "");
    builder->group_label = request->group_label ? intern_text(builder, request->group_label) : NULL;
    g_array_set_size(builder->facts, 1);
    return builder;
}

void builder_free(struct builder *builder)
{
    struct profile *profile = builder->profile;
    GPtrArray *lists[] = {profile->mappings,  profile->functions, profile->locations,
                          profile->processes, profile->threads,   profile->metrics,
                          profile->contexts,  profile->notes,     builder->origins,
                          builder->blocks};
    GArray *arrays[] = {profile->stacks,
                        profile->tallies,
                        profile->slices,
                        profile->branches,
                        profile->totals.truncations,
                        builder->facts,
                        builder->latest_slices};
    GHashTable *tables[] = {builder->objects,  builder->stack_ids,     builder->tally_ids,
                            builder->note_set, builder->tids,          builder->pids,
                            builder->told,     builder->recorded_notes};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_ptr_array_unref(lists[i]);
    g_string_chunk_free(builder->strings);
    g_free(profile);
    g_free(builder);
}

void *builder_alloc(struct builder *builder, size_t size)
{
    void *block = g_malloc0(size);
    g_ptr_array_add(builder->blocks, block);
    return block;
}

void *intern_object(struct builder *builder, const uint64_t *key, size_t key_size, size_t size,
                    bool *is_new)
{
    /* One block holds the key's header, its words and then the object. */
    struct object_key *stored =
        g_hash_table_lookup(builder->objects, &(struct object_key){key, key_size});
    *is_new = !stored;
    if (!stored) {
        stored = builder_alloc(builder, sizeof *stored + key_size + size);
        *stored = (struct object_key){memcpy(stored + 1, key, key_size), key_size};
        g_hash_table_add(builder->objects, stored);
    }
    return (char *)(stored + 1) + key_size;
}

/* The size of the character at `text`, or 0 if it is invalid or is a control or bidirectional one.
 */
static size_t plain_character_size(const char *text, size_t left)
{
    if (g_ascii_isprint(*text))
        return 1;
    gunichar code = g_utf8_get_char_validated(text, (gssize)left);
    bool reorders = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    if (!g_unichar_validate(code) || g_unichar_iscntrl(code) || reorders)
        return 0;
    return (size_t)g_unichar_to_utf8(code, NULL);
}

const char *intern_bytes(struct builder *builder, const void *bytes, size_t size)
{
    char safe[LONGEST_TEXT + sizeof "\\xNN..."];
    const char *next = bytes;
    size_t length = 0;
    while (size > 0 && length < LONGEST_TEXT) {
        size_t plain = plain_character_size(next, size);
        if (plain == 0)
            length += (size_t)g_snprintf(safe + length, sizeof "\\xNN", "\\x%02x", (uint8_t)*next);
        for (size_t i = 0; i < plain; i++)
            safe[length++] = next[i];
        next += MAX(plain, 1);
        size -= MAX(plain, 1);
    }
    g_strlcpy(safe + length, size > 0 ? "..." : "", sizeof safe - length);
    return g_string_chunk_insert_const(builder->strings, safe);
}

const char *intern_text(struct builder *builder, const char *text)
{
    return intern_bytes(builder, text, strlen(text));
}

const char *intern_recorded(struct builder *builder, struct record_text text)
{
    return intern_bytes(builder, text.bytes, text.size);
}

void show_progress(const struct builder *builder, const char *step, uint64_t done, uint64_t total)
{
    if (builder->request->progress && builder->pass != PASS_REPLAY)
        builder->request->progress(step, done, total);
}
