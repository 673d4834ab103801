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

static void spell_time(char *text, uint64_t ns)
{
    if (ns >= 999950000)
        snprintf(text, QUANTITY_SIZE, "%.2f s", (double)ns / 1e9);
    else if (ns >= 999950)
        snprintf(text, QUANTITY_SIZE, "%.1f ms", (double)ns / 1e6);
    else if (ns >= 1000)
        snprintf(text, QUANTITY_SIZE, "%.1f us", (double)ns / 1e3);
    else
        snprintf(text, QUANTITY_SIZE, "%" PRIu64 " ns", ns);
}

static void spell_size(char *text, uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double size = (double)bytes;
    size_t unit = 0;
    for (; size >= 1023.95; unit++)
        size /= 1024;
    snprintf(text, QUANTITY_SIZE, "%.*f %s", unit ? 1 : 0, size, units[unit]);
}

const char *spell_quantity(char text[QUANTITY_SIZE], uint64_t weight, const char *unit)
{
    if (weight && is_time_unit(unit))
        spell_time(text, weight);
    else if (weight && strcmp(unit, UNIT_BYTES) == 0)
        spell_size(text, weight);
    else
        spell_count(text, weight);
    return text;
}
