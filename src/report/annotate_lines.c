#include "profile/builder.h"
#include "report/annotate.h"

#include <string.h>
#include <sys/stat.h>

enum { CONTEXT_LINES = 3, LARGEST_SOURCE = 1 << 26 };

static bool is_source(const char *path, struct stat *status)
{
    return path && stat(path, status) == 0 && S_ISREG(status->st_mode) &&
           status->st_size < LARGEST_SOURCE;
}

/* Tries the path itself, then ever shorter ends of it under the source folder. A method's path
 * starts with its package. g_free() it. */
static char *find_source(const struct annotation *annotation, const struct source_frame *frame,
                         struct stat *status)
{
    const char *holder = frame->function->holder, *last_dot = strrchr(holder, '.');
    g_autofree char *package = g_strndup(holder, last_dot ? (size_t)(last_dot - holder) : 0);
    g_autofree char *full = g_build_filename(g_strdelimit(package, ".", '/'), frame->file, NULL);
    if (!annotation->source_folder && is_source(full, status))
        return g_steal_pointer(&full);
    const char *folder = annotation->source_folder ? annotation->source_folder : ".";
    for (const char *end = full; end && *end; end = strchr(end + 1, '/')) {
        g_autofree char *path = g_build_filename(folder, end, NULL);
        if (is_source(path, status))
            return g_steal_pointer(&path);
    }
    return is_source(full, status) ? g_steal_pointer(&full) : NULL;
}

static char **read_source(const struct annotation *annotation, const struct source_frame *frame)
{
    struct stat status;
    g_autofree char *path = find_source(annotation, frame, &status);
    g_autofree char *text = NULL;
    bool found = path && g_file_get_contents(path, &text, NULL, NULL);
    bool is_newer = found && (uint64_t)status.st_mtime > annotation->profile->start_ns / 1000000000;
    fprintf(annotation->out, "\n%s%s\n", *frame->file ? frame->file : "An unnamed file",
            !found     ? " (not found; --source names a folder to search)"
            : is_newer ? " (changed since it was profiled)"
                       : "");
    return g_strsplit(found ? text : "", "\n", 0);
}

static void print_line(const struct annotation *annotation, const struct row *row, size_t number,
                       char *source)
{
    g_autoptr(GString) text = g_string_new(source ? g_strchomp(source) : "");
    g_string_replace(text, "\t", "    ", 0);
    print_self_and_total(annotation, row ? row->self->weight : 0, row ? row->total->weight : 0);
    fprintf(annotation->out, "%6zu%s%s\n", number, text->len ? "  " : "",
            intern_text(annotation->profile->builder, text->str));
}

void annotate_lines(const struct annotation *annotation, struct row *const *rows, size_t count)
{
    g_auto(GStrv) source = read_source(annotation, rows[0]->frame);
    size_t length = g_strv_length(source), printed = 0;
    length -= length > 0 && !*source[length - 1];
    print_columns(annotation, "  Line");
    for (size_t i = 0; i < count; i++) {
        size_t line = rows[i]->frame->line;
        size_t first = annotation->shows_all && i > 0 ? 1 : line - MIN(line, CONTEXT_LINES);
        size_t next = i + 1 < count ? rows[i + 1]->frame->line : SIZE_MAX;
        if (printed && first > printed + 1 && length)
            fprintf(annotation->out, "%*s\n", 46, "...");
        for (size_t before = MAX(first, printed + 1); before < line && before <= length; before++)
            print_line(annotation, NULL, before, source[before - 1]);
        print_line(annotation, rows[i], line, line <= length ? source[line - 1] : NULL);
        for (printed = line; printed < MIN(MIN(line + CONTEXT_LINES, next - 1), length); printed++)
            print_line(annotation, NULL, printed + 1, source[printed]);
    }
}
