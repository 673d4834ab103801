#include "report/report.h"

#include <inttypes.h>
#include <string.h>

const struct report_format *report_format_named(const char *name)
{
    for (const struct report_format *const *format = report_formats; *format; format++)
        if (g_ascii_strcasecmp((*format)->name, name) == 0)
            return *format;
    return NULL;
}

const struct report_format *report_format_of_file(const char *path)
{
    g_autofree char *lower = g_ascii_strdown(path, -1);
    for (const struct report_format *const *format = report_formats; *format; format++) {
        g_auto(GStrv) suffixes = g_strsplit((*format)->suffixes ? (*format)->suffixes : "", " ", 0);
        for (char **suffix = suffixes; *suffix; suffix++)
            if (g_str_has_suffix(lower, *suffix))
                return *format;
    }
    return NULL;
}

static void spell_count(char *text, uint64_t count)
{
    char digits[QUANTITY_SIZE];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *text++ = ',';
        *text++ = digits[i];
    }
    *text = '\0';
}

const char *spell_quantity(char text[QUANTITY_SIZE], uint64_t weight, bool is_time)
{
    if (!is_time || weight == 0)
        spell_count(text, weight);
    else if (weight >= 999950000)
        snprintf(text, QUANTITY_SIZE, "%.2f s", (double)weight / 1e9);
    else if (weight >= 999950)
        snprintf(text, QUANTITY_SIZE, "%.1f ms", (double)weight / 1e6);
    else if (weight >= 1000)
        snprintf(text, QUANTITY_SIZE, "%.1f us", (double)weight / 1e3);
    else
        snprintf(text, QUANTITY_SIZE, "%" PRIu64 " ns", weight);
    return text;
}
