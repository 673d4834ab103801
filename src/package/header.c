#include "package/header.h"

#include <string.h>

#define API "SIGWALK_API "

/* What starts at the left margin: a comment, a function, or a struct or enum with a name. */
static const char item_pattern[] = "^(?:/\\*(?<comment>.*?)\\*/"
                                   "|" API "(?<code>[^(]*?(?<name>\\w+)\\(.*?;)"
                                   "|(?<code>(?<name>(?:struct|enum) \\w+) {.*?^};))"
                                   "(?<gap>\n\n)?";

static char *replace(const char *pattern, const char *text, const char *with)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    return g_regex_replace_literal(regex, text, -1, 0, with, 0, NULL);
}

static void declaration_free(void *data)
{
    struct declaration *declaration = data;
    g_free(declaration->name);
    g_free(declaration->code);
    g_free(declaration->comment);
    g_free(declaration->remarks);
    g_free(declaration);
}

static void add_declaration(struct header *header, const GMatchInfo *item, const char *comment,
                            const char *remarks)
{
    g_autofree char *code = g_match_info_fetch_named(item, "code");
    struct declaration *declaration = g_new(struct declaration, 1);
    *declaration = (struct declaration){g_match_info_fetch_named(item, "name"),
                                        replace("^ {12}", code, ""), /* as wide as API */
                                        g_strdup(comment), g_strdup(remarks)};
    g_ptr_array_add(strchr(declaration->name, ' ') ? header->types : header->functions,
                    declaration);
}

static bool has_part(const GMatchInfo *item, const char *name)
{
    g_autofree char *part = g_match_info_fetch_named(item, name);
    return part && *part;
}

static void read_items(struct header *header, const char *text)
{
    g_autoptr(GRegex) regex =
        g_regex_new(item_pattern, G_REGEX_MULTILINE | G_REGEX_DOTALL | G_REGEX_DUPNAMES, 0, NULL);
    g_autoptr(GMatchInfo) item = NULL;
    g_autoptr(GString) comment = g_string_new("");
    g_autoptr(GString) remarks = g_string_new("");
    int start = 0, end = 0, last_end = 0;
    for (g_regex_match(regex, text, 0, &item); g_match_info_matches(item);
         g_match_info_next(item, NULL), last_end = end) {
        g_match_info_fetch_pos(item, 0, &start, &end);
        /* A comment is not about what follows a blank line, or something that was passed over. */
        if (start != last_end + 1)
            g_string_truncate(comment, 0);
        if (has_part(item, "name")) {
            add_declaration(header, item, comment->str, remarks->str);
            continue;
        }
        g_autofree char *marked = g_match_info_fetch_named(item, "comment");
        g_autofree char *plain = g_strstrip(replace("^ \\* ?", marked, ""));
        if (start == 0)
            header->introduction = g_steal_pointer(&plain);
        else
            g_string_assign(has_part(item, "gap") ? remarks : comment, plain);
    }
}

struct header *header_read(const char *path, GError **error)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, error))
        return NULL;
    struct header *header = g_new(struct header, 1);
    *header = (struct header){.name = g_path_get_basename(path),
                              .functions = g_ptr_array_new_with_free_func(declaration_free),
                              .types = g_ptr_array_new_with_free_func(declaration_free)};
    read_items(header, text);
    if (!header->introduction)
        header->introduction = g_strdup("");
    return header;
}

void header_free(struct header *header)
{
    g_ptr_array_unref(header->functions);
    g_ptr_array_unref(header->types);
    g_free(header->introduction);
    g_free(header->name);
    g_free(header);
}
