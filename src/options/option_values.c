#include "options/option_values.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

struct unit {
    const char *spellings; /* each followed by a space */
    uint64_t scale;
};

static const struct unit time_units[] = {
    {"ns nsec ", 1},
    {"us usec \xc2\xb5s \xce\xbcs ", 1000},
    {"ms msec millisecond milliseconds ", 1000000},
    {"s sec secs second seconds ", 1000000000},
    {"m min mins minute minutes ", 60000000000},
    {"h hour hours ", 3600000000000},
    {"d day days ", 86400000000000},
    {NULL, 0},
};

/* No "m": it would make "10m" both a time and a count. */
static const struct unit count_units[] = {{" ", 1}, {"k ", 1000}, {NULL, 0}};

static const struct unit size_units[] = {
    {" b byte bytes ", 1},
    {"k kb kib ", 1 << 10},
    {"m mb mib ", 1 << 20},
    {"g gb gib ", 1 << 30},
    {NULL, 0},
};

bool option_error(char error[OPTION_ERROR_SIZE], const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error, OPTION_ERROR_SIZE, format, arguments);
    va_end(arguments);
    for (char *c = error; *c; c++)
        if ((unsigned char)*c < ' ')
            *c = '?';
    return false;
}

static uint64_t scale_of(const char *text, const struct unit *units)
{
    text += strspn(text, SPACES);
    size_t size = strcspn(text, SPACES);
    if (text[size + strspn(text + size, SPACES)] != '\0')
        return 0;
    for (; units->spellings; units++)
        for (const char *word = units->spellings; *word; word = strchr(word, ' ') + 1)
            if (strncasecmp(word, text, size) == 0 && word[size] == ' ')
                return units->scale;
    return 0;
}

/* A decimal number and a unit, which must come to a whole number unless it is a size. */
static bool parse_scaled(const char *text, const struct unit *units, uint64_t *result)
{
    __uint128_t digits = 0, divisor = 1;
    bool in_fraction = false, has_digit = false;
    for (text += strspn(text, SPACES);; text++) {
        if (*text >= '0' && *text <= '9') {
            digits = digits * 10 + (unsigned)(*text - '0');
            divisor *= in_fraction ? 10 : 1;
            has_digit = true;
        } else if (*text == '.' && !in_fraction) {
            in_fraction = true;
        } else if (*text != '_' || !has_digit) {
            break;
        }
        if (digits > UINT64_MAX || divisor > UINT64_MAX)
            return false;
    }
    uint64_t scale = scale_of(text, units);
    __uint128_t product = digits * scale;
    bool is_whole = product % divisor == 0 || (units == size_units && scale > 1);
    if (!has_digit || !scale || !is_whole || product / divisor > UINT64_MAX)
        return false;
    *result = (uint64_t)(product / divisor);
    return true;
}

bool parse_count(const char *text, uint64_t *count)
{
    return parse_scaled(text, count_units, count);
}

bool parse_size(const char *text, uint64_t *bytes)
{
    return parse_scaled(text, size_units, bytes);
}

bool parse_duration(const char *text, uint64_t *ns, char error[OPTION_ERROR_SIZE])
{
    if (parse_scaled(text, time_units, ns))
        return true;
    if (parse_count(text, ns) && *ns == 0)
        return true;
    return option_error(
        error, "'%.80s' is not a time: give a number and a unit, such as 500us, 10ms, 5s or 1m",
        text);
}
