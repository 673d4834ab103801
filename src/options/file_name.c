#include "options/file_name.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

bool pattern_has(const char *pattern, const char *letters)
{
    for (const char *at = pattern; (at = strchr(at, '%')) && at[1]; at += 2)
        if (strchr(letters, at[1]))
            return true;
    return false;
}

static bool is_leap(unsigned year)
{
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

/* gmtime_r takes a lock that a forked child may find held for good. */
static void spell_time(char *text, size_t size, uint64_t seconds)
{
    static const unsigned month_days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    unsigned day = (unsigned)(seconds / 86400), time = (unsigned)(seconds % 86400);
    unsigned year = 1970, month = 0;
    for (unsigned days; day >= (days = month_days[month] + (month == 1 && is_leap(year)));) {
        day -= days;
        month = (month + 1) % 12;
        year += month == 0;
    }
    snprintf(text, size, "%04u%02u%02u-%02u%02u%02u", year, month + 1, day + 1, time / 3600,
             time / 60 % 60, time % 60);
}

bool pattern_expand(const char *pattern, const struct name_values *values, char path[PATH_MAX])
{
    size_t used = 0;
    for (const char *at = pattern; *at; at++) {
        char piece[48] = {*at};
        if (at[0] == '%' && at[1] && strchr("ptn%", at[1])) {
            at++;
            if (*at == 't')
                spell_time(piece, sizeof piece, values->seconds);
            else if (*at != '%')
                snprintf(piece, sizeof piece, "%" PRIu64,
                         *at == 'p' ? values->pid : values->number);
        }
        if (used + strlen(piece) >= PATH_MAX)
            return false;
        used = (size_t)(stpcpy(path + used, piece) - path);
    }
    return used > 0;
}

bool pattern_quote(char path[PATH_MAX])
{
    for (char *at = path; (at = strchr(at, '%')); at += 2) {
        if (strlen(path) + 1 >= PATH_MAX)
            return false;
        memmove(at + 1, at, strlen(at) + 1);
    }
    return true;
}

bool pattern_make_absolute(char pattern[PATH_MAX])
{
    char folder[PATH_MAX];
    if (pattern[0] == '/' || !getcwd(folder, sizeof folder))
        return true;
    char whole[PATH_MAX];
    if (!pattern_quote(folder) ||
        snprintf(whole, sizeof whole, "%s/%s", folder[1] ? folder : "", pattern) >= PATH_MAX)
        return false;
    memcpy(pattern, whole, PATH_MAX);
    return true;
}
