#include "report/html/page_lines.h"

#include "profile/builder.h"
#include "report/html/page_json.h"

#include <sys/stat.h>

enum { LARGEST_SOURCE = 1 << 22, LONGEST_LINE = 160 };

struct page_lines {
    const struct profile *profile;
    bool omits_source;
    struct text_list files;
    GPtrArray *sources; /* by file: an array of its lines, which is empty if it was not found */
    GHashTable *ids;    /* by file and number */
    GString *file, *number;
    json_object *texts;
};

/* A page gets passed on, so a capture must not be able to pull just any file into it. */
static bool has_source_suffix(const char *path)
{
    static const char *const suffixes[] = {".c",   ".h",     ".cc", ".cpp",  ".cxx", ".hh", ".hpp",
                                           ".tcc", ".rs",    ".go", ".java", ".kt",  ".py", ".js",
                                           ".mjs", ".scala", ".ts", ".cjs",  ".zig", ".S",  NULL};
    const char *dot = strrchr(path, '.');
    return dot && g_strv_contains(suffixes, dot);
}

/* NULL unless it is as it was when the program ran. g_free() it. */
static char *read_unchanged(const struct profile *profile, const char *path)
{
    struct stat status;
    char *text = NULL;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size < LARGEST_SOURCE &&
        (uint64_t)status.st_mtime <= profile->start_ns / 1000000000)
        g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

static GPtrArray *read_source(const struct profile *profile, const char *file)
{
    static const char *const folders[] = {"", "src/", "src/main/java/"};
    size_t tries = !has_source_suffix(file) ? 0 : *file == '/' ? 1 : G_N_ELEMENTS(folders);
    g_autofree char *text = NULL;
    for (size_t i = 0; i < tries && !text; i++) {
        g_autofree char *path = g_strconcat(folders[i], file, NULL);
        text = read_unchanged(profile, path);
    }
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
        g_ptr_array_add(lines, g_strndup(line + strspn(line, " \t"), LONGEST_LINE));
    return lines;
}

/* A Java method names its file alone, and its package gives the folder. g_free() it. */
static char *path_of(const struct source_frame *frame)
{
    const char *holder = is_of_other_runtime(frame->function) ? "" : frame->function->holder;
    const char *last_dot = strrchr(holder, '.');
    g_autofree char *package = g_strndup(holder, last_dot ? (size_t)(last_dot + 1 - holder) : 0);
    return g_strconcat(g_strdelimit(package, ".", '/'), *frame->file ? frame->file : "?", NULL);
}

static void add_line(struct page_lines *lines, uint32_t file, uint32_t number, const char *text)
{
    column_append(lines->file, file);
    column_append(lines->number, number);
    json_object_array_add(lines->texts, json_object_new_string(text));
}

uint32_t page_line_id(struct page_lines *lines, const struct source_frame *frame)
{
    if (!frame->line)
        return 0;
    g_autofree char *path = path_of(frame);
    uint32_t file = text_list_index(lines->files, path);
    if (file == lines->sources->len)
        g_ptr_array_add(lines->sources,
                        read_source(lines->profile, lines->omits_source ? "" : path));
    uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(lines->ids, pair_key(file, frame->line)));
    if (id)
        return id;

    id = (uint32_t)json_object_array_length(lines->texts);
    g_hash_table_insert(lines->ids, pair_key(file, frame->line), GUINT_TO_POINTER(id));
    const GPtrArray *source = lines->sources->pdata[file];
    char *text = frame->line <= source->len ? source->pdata[frame->line - 1] : NULL;
    add_line(lines, file, frame->line,
             text ? intern_text(lines->profile->builder, g_strdelimit(g_strchomp(text), "\t", ' '))
                  : "");
    return id;
}

struct page_lines *page_lines_new(json_object *data, const struct profile *profile,
                                  bool omits_source)
{
    json_object *table = page_add(data, "lines", json_object_new_object());
    struct page_lines *lines = g_new(struct page_lines, 1);
    *lines = (struct page_lines){
        .profile = profile,
        .omits_source = omits_source,
        .files = page_add_text_list(data, "files"),
        .sources = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
        .ids = pair_table_new(),
        .file = page_add_column(table, "file"),
        .number = page_add_column(table, "number"),
        .texts = page_add(table, "text", json_object_new_array())};
    add_line(lines, 0, 0, "");
    return lines;
}

void page_lines_free(struct page_lines *lines)
{
    g_ptr_array_unref(lines->sources);
    g_hash_table_unref(lines->ids);
    g_free(lines);
}
