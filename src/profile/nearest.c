#include "profile/nearest.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

enum { LONGEST_COMPARED = 200 };

struct candidate {
    const char *name;
    size_t distance;
};

static bool same(char a, char b)
{
    return g_ascii_tolower(a) == g_ascii_tolower(b);
}

/* Edits between two words, where swapping neighbours counts as one. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t rows[3][LONGEST_COMPARED + 1];
    size_t a_size = strnlen(a, LONGEST_COMPARED), b_size = strnlen(b, LONGEST_COMPARED);
    for (size_t j = 0; j <= b_size; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_size; i++) {
        size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_size; j++) {
            row[j] = MIN(MIN(above[j], row[j - 1]) + 1, above[j - 1] + !same(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
                row[j] = MIN(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_size % 3][b_size];
}

static const char *unqualified(const char *name)
{
    const char *start = name + strlen(name);
    while (start > name && !strchr(".:", start[-1]))
        start--;
    return start;
}

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    return a->distance != b->distance ? (a->distance < b->distance ? -1 : 1)
                                      : strcmp(a->name, b->name);
}

char *nearest_names(const char *word, const char *const *names, size_t limit)
{
    size_t length = strlen(word), tolerated = (length + 1) / 3;
    g_autoptr(GArray) near = g_array_new(false, false, sizeof(struct candidate));
    for (; *names; names++) {
        size_t whole = edit_distance(word, *names), tail = edit_distance(word, unqualified(*names));
        struct candidate candidate = {*names, MIN(whole, tail)};
        if (candidate.distance <= tolerated || (length > 2 && strcasestr(*names, word)))
            g_array_append_val(near, candidate);
    }
    g_array_sort(near, compare_candidates);

    GString *text = g_string_new("");
    const char *last = "";
    for (size_t i = 0; i < near->len && limit > 0; i++) {
        const char *name = g_array_index(near, struct candidate, i).name;
        if (strcmp(name, last) == 0)
            continue;
        g_string_append_printf(text, "%s%s", text->len ? ", " : "", name);
        last = name;
        limit--;
    }
    return g_string_free(text, text->len == 0);
}
