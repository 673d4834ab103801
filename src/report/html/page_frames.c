#include "report/html/page_frames.h"

#include "profile/language.h"
#include "profile/own_code.h"
#include "report/html/page_json.h"
#include "report/html/page_lines.h"

struct page_frames {
    struct page_lines *lines;
    bool is_diff; /* then frames have no lines: the sides may be of different sources */
    struct text_list modules, kinds;
    GHashTable *function_ids, *frame_ids; /* by a text that has all their fields */
    json_object *function_names;
    GString *function_module, *function, *kind, *line, *rank;
};

static const char *tier_of(enum code_kind kind)
{
    return code_kind_name(kind == KIND_C1   ? KIND_BASELINE
                          : kind == KIND_C2 ? KIND_OPTIMIZED
                                            : kind);
}

/* A key of KINDS in page/palette.js. g_free() it. */
static char *kind_of(const struct location *location, const struct source_frame *frame)
{
    enum language language = language_of(frame);
    enum code_kind kind = frame->kind;
    if (language == LANGUAGE_NONE)
        return g_strdup(tier_of(kind));
    if (language == LANGUAGE_NATIVE && is_kernel(location->mapping))
        return g_strdup("kernel");
    if (language == LANGUAGE_NATIVE && location->frames[location->frame_count - 1].kind == KIND_VM)
        return g_strdup("vm");

    /* Collapsed text says that a method was compiled, and not by which compiler. */
    bool is_tier = kind >= KIND_INTERPRETED && (kind != KIND_C2 || *frame->function->holder);
    bool tells_tier = language == LANGUAGE_JAVA || language == LANGUAGE_JS
                          ? is_tier
                          : kind == KIND_INLINED && language != LANGUAGE_PYTHON;
    return g_strjoin(" ", language_names[language], tells_tier ? tier_of(kind) : NULL, NULL);
}

/* Takes `key`. Sets `id` to its number, and returns whether it is new. */
static bool number_key(GHashTable *ids, char *key, uint32_t *id)
{
    void *known;
    bool is_new = !g_hash_table_lookup_extended(ids, key, NULL, &known);
    *id = is_new ? g_hash_table_size(ids) : GPOINTER_TO_UINT(known);
    g_hash_table_insert(ids, key, GUINT_TO_POINTER(*id));
    return is_new;
}

/* The root has no module, not even an empty one, so that no function is taken for it. */
static uint32_t function_id(struct page_frames *frames, const char *name, const char *module)
{
    uint32_t id;
    if (number_key(frames->function_ids, g_strjoin("\n", name, module, NULL), &id)) {
        json_object_array_add(frames->function_names, json_object_new_string(name));
        column_append(frames->function_module,
                      text_list_index(frames->modules, module ? module : ""));
    }
    return id;
}

static uint32_t frame_id(struct page_frames *frames, uint32_t function, const char *kind,
                         uint32_t line, unsigned rank)
{
    uint32_t id;
    char *key = g_strdup_printf("%u %s %u %u", function, kind, line, rank);
    if (number_key(frames->frame_ids, key, &id)) {
        column_append(frames->function, function);
        column_append(frames->kind, text_list_index(frames->kinds, kind));
        column_append(frames->line, line);
        column_append(frames->rank, rank);
    }
    return id;
}

uint32_t page_frame_id(struct page_frames *frames, const struct location *location, uint32_t index,
                       bool is_type)
{
    const struct source_frame *frame = &location->frames[index];
    const struct function *function = frame->function;
    /* As in a table, the two sides of a diff may be builds with different names. */
    const char *module = function->mapping && !frames->is_diff ? function->mapping->name : "";
    g_autofree char *kind = is_type ? g_strdup("type") : kind_of(location, frame);
    return frame_id(frames, function_id(frames, function->name, module), kind,
                    frames->is_diff ? 0 : page_line_id(frames->lines, frame), own_code_rank(frame));
}

struct page_frames *page_frames_new(const struct page *page)
{
    json_object *functions = page_add(page->data, "functions", json_object_new_object());
    json_object *table = page_add(page->data, "frames", json_object_new_object());
    struct page_frames *frames = g_new(struct page_frames, 1);
    *frames = (struct page_frames){
        .lines = page_lines_new(page->data, page->profiles[0], page->omits_source),
        .is_diff = is_diff_page(page),
        .modules = page_add_text_list(page->data, "modules"),
        .kinds = page_add_text_list(page->data, "kinds"),
        .function_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .frame_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .function_names = page_add(functions, "name", json_object_new_array()),
        .function_module = page_add_column(functions, "module"),
        .function = page_add_column(table, "function"),
        .kind = page_add_column(table, "kind"),
        .line = page_add_column(table, "line"),
        .rank = page_add_column(table, "rank")};
    frame_id(frames, function_id(frames, "all", NULL), "marker", 0, 0);
    frame_id(frames, function_id(frames, "[hidden]", ""), "marker", 0, 0);
    return frames;
}

void page_frames_free(struct page_frames *frames)
{
    page_lines_free(frames->lines);
    g_hash_table_unref(frames->function_ids);
    g_hash_table_unref(frames->frame_ids);
    g_free(frames);
}
