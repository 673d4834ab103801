#include "profile/function_names.h"

#include "profile/nearest.h"

enum { SUGGESTIONS = 5 };

/* The length of a C++ operator's name, whose < and > are no brackets; or 0. */
static size_t operator_length(const char *text)
{
    static const char *const signs[] = {"<=>", "<<=", ">>=", "<<", ">>",
                                        "<=",  ">=",  "->",  "<",  ">"};
    size_t word = strlen("operator");
    for (size_t i = 0; g_str_has_prefix(text, "operator") && i < G_N_ELEMENTS(signs); i++)
        if (g_str_has_prefix(text + word, signs[i]))
            return word + strlen(signs[i]);
    return g_str_has_prefix(text, "->") ? strlen("->") : 0;
}

/* A < that follows no name is part of one, as in Java's <init> and Rust's <T as Trait>::f. */
static bool opens_arguments(const char *name, const char *at)
{
    return at > name &&
           (!strchr(".: ", at[-1]) || (at[-1] == ' ' && at - name > 1 && at[-2] == '<'));
}

char *without_template_arguments(const char *name, unsigned levels, const char *filler)
{
    GString *text = g_string_new("");
    unsigned depth = 0, dropped_at = 0; /* the depth of the list being left out, or 0 */
    for (const char *at = name; *at;) {
        size_t length = MAX(operator_length(at), 1);
        if (*at == '<' && ++depth > levels && !dropped_at && opens_arguments(name, at)) {
            dropped_at = depth;
            g_string_append(text, filler);
        }
        if (!dropped_at)
            g_string_append_len(text, at, (gssize)length);
        if (*at == '>' && depth > 0 && depth-- == dropped_at)
            dropped_at = 0;
        at += length;
    }
    return g_string_free(text, false);
}

static bool ends_with_part(const char *name, const char *part)
{
    size_t length = strlen(name);
    return g_str_has_suffix(name, part) &&
           (length == strlen(part) || strchr(".:$/", name[length - strlen(part) - 1]));
}

/* Cuts off parameters, and what follows them, such as "const". */
static void cut_parameters(char *name)
{
    char *at = strrchr(name, ')');
    if (!at || strpbrk(at, ".:"))
        return;
    for (int depth = 1; depth > 0 && at > name;) {
        at--;
        depth += (*at == ')') - (*at == '(');
    }
    if (at > name)
        *at = '\0';
}

bool is_short_name(const char *name, const char *wanted)
{
    if (ends_with_part(name, wanted))
        return true;
    if (!strpbrk(name, "<("))
        return false;
    g_autofree char *bare = without_template_arguments(name, 0, "");
    if (ends_with_part(bare, wanted))
        return true;
    cut_parameters(bare);
    return ends_with_part(bare, wanted);
}

const char *find_function_name(const GPtrArray *rows, const char *wanted, GError **error)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    g_autoptr(GHashTable) meant = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) endings = g_ptr_array_new();
    for (size_t i = 0; i < rows->len; i++) {
        const struct function *function = ((const struct row *)rows->pdata[i])->frame->function;
        char *name = (char *)function->name;
        if (strcmp(name, wanted) == 0)
            return name;
        g_ptr_array_add(all, name);
        if ((is_short_name(function->plain_name, wanted) || ends_with_part(name, wanted)) &&
            g_hash_table_add(meant, name))
            g_ptr_array_add(endings, name);
    }
    if (endings->len == 1)
        return endings->pdata[0];

    if (endings->len > 1) {
        guint count = endings->len;
        g_ptr_array_set_size(endings, (int)MIN(count, SUGGESTIONS));
        g_ptr_array_add(endings, NULL);
        g_autofree char *some = g_strjoinv(", ", (char **)endings->pdata);
        fail(error, "'%s' ends %u names; give more of it, as in %s", wanted, count, some);
        return NULL;
    }
    g_ptr_array_add(all, NULL);
    g_autofree char *nearest = nearest_names(wanted, (const char *const *)all->pdata, SUGGESTIONS);
    fail(error, "no function named '%s' has any weight in this profile%s%s", wanted,
         nearest ? "; the nearest are " : "", nearest ? nearest : "");
    return NULL;
}
