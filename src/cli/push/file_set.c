#include "cli/push/file_set.h"

#include "options/file_name.h"
#include "os/handler/kernel.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

static void append_plain(GString *glob, GString *exact, char character)
{
    if (strchr("*?[\\", character))
        g_string_append_c(glob, '\\');
    g_string_append_c(glob, character);
    g_string_append_printf(exact, "\\x%02x", (unsigned char)character);
}

struct file_set file_set_of_pattern(const char *pattern, bool has_wildcards)
{
    GString *glob = g_string_new("");
    g_autoptr(GString) exact = g_string_new("^");
    for (const char *at = pattern; *at; at++) {
        if (at[0] == '/' && at[1] == '/')
            continue;
        if (at[0] == '%' && at[1] && strchr("ptn", at[1])) {
            g_string_append(glob, "[0-9]*");
            g_string_append(exact, *++at == 't' ? "\\d{8}-\\d{6}" : "\\d+");
        } else if (has_wildcards && strchr("*?", *at)) {
            g_string_append_c(glob, *at);
            g_string_append(exact, *at == '*' ? "[^/]*" : "[^/]");
        } else {
            at += at[0] == '%' && at[1] == '%';
            append_plain(glob, exact, *at);
        }
    }
    if (!pattern_has(pattern, "ptn") && !(has_wildcards && strpbrk(pattern, "*?")))
        return (struct file_set){g_string_free(glob, false), NULL};
    g_string_append(exact, "((\\.\\d+)?\\.old)?$");
    return (struct file_set){
        g_string_free(g_string_append_c(glob, '*'), false),
        g_regex_new(exact->str, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0, NULL)};
}

struct file_set file_set_of_operand(const char *operand)
{
    char path[PATH_MAX];
    if (!realpath(operand, path))
        return file_set_of_pattern(operand, true);
    bool is_folder = g_file_test(path, G_FILE_TEST_IS_DIR);
    /* Only a link that the user has named is followed. */
    if (!g_file_test(operand, G_FILE_TEST_IS_SYMLINK))
        g_strlcpy(path, operand, sizeof path);
    pattern_quote(path);
    g_autofree char *pattern = g_strconcat(path, is_folder ? "/*.data" : "", NULL);
    return file_set_of_pattern(pattern, is_folder);
}

static int compare_ages(const void *left, const void *right)
{
    const struct found_file *a = left, *b = right;
    uint64_t a_ns = nanoseconds_of(a->status.st_mtim), b_ns = nanoseconds_of(b->status.st_mtim);
    return a_ns != b_ns ? (a_ns > b_ns) - (a_ns < b_ns) : strverscmp(a->path, b->path);
}

static void clear_found(void *file)
{
    g_free(((struct found_file *)file)->path);
}

GArray *file_sets_list(const GArray *sets)
{
    GArray *files = g_array_new(false, false, sizeof(struct found_file));
    g_array_set_clear_func(files, clear_found);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < sets->len; i++) {
        const struct file_set *set = &g_array_index(sets, struct file_set, i);
        glob_t found = {0};
        glob(set->glob, GLOB_NOSORT, NULL, &found);
        for (size_t j = 0; j < found.gl_pathc; j++) {
            struct found_file file = {.path = found.gl_pathv[j]};
            if ((set->exact && !g_regex_match(set->exact, file.path, 0, NULL)) ||
                lstat(file.path, &file.status) != 0 || !S_ISREG(file.status.st_mode) ||
                g_hash_table_contains(seen, file.path))
                continue;
            file.path = g_strdup(file.path);
            g_hash_table_add(seen, file.path);
            g_array_append_val(files, file);
        }
        globfree(&found);
    }
    g_array_sort(files, compare_ages);
    return files;
}
