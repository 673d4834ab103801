#include "report/fit.h"

#include "profile/function_names.h"

enum { LEAST_ROOM = 12, MOST_LEVELS = 4 };

static size_t columns_of(const char *text)
{
    size_t columns = 0;
    for (; *text; text = g_utf8_next_char(text))
        columns += g_unichar_iswide(g_utf8_get_char(text)) ? 2 : 1;
    return columns;
}

void print_fitted(FILE *out, const char *name, const char *suffix, size_t room)
{
    size_t after = columns_of(suffix);
    g_autofree char *text = g_strdup(name);
    for (unsigned levels = MOST_LEVELS; room && columns_of(text) + after > room && levels-- > 0;) {
        g_free(text);
        text = without_template_arguments(name, levels, "<..>");
    }
    size_t columns = columns_of(text);
    if (!room || columns <= room) {
        fprintf(out, "%s%s", text, !room || columns + after <= room ? suffix : "");
        return;
    }
    const char *rest = text;
    for (; columns + strlen("..") > room; rest = g_utf8_next_char(rest))
        columns -= g_unichar_iswide(g_utf8_get_char(rest)) ? 2 : 1;
    fprintf(out, "..%s", rest);
}

size_t room_left(size_t width, size_t used)
{
    return width ? MAX(width, used + LEAST_ROOM) - used : 0;
}
