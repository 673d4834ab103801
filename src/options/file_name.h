/* File names with %p (pid), %t (UTC time) and %n (the number of the loop) in them. */
#ifndef OPTIONS_FILE_NAME_H
#define OPTIONS_FILE_NAME_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

struct name_values {
    uint64_t pid, seconds, number;
};

/* Whether the pattern has % before any of these letters. */
bool pattern_has(const char *pattern, const char *letters);

/* These return false if the result is too long. */
bool pattern_expand(const char *pattern, const struct name_values *values, char path[PATH_MAX]);
/* Anchors a relative pattern in the working directory, in place. */
bool pattern_make_absolute(char pattern[PATH_MAX]);

/* The other way: makes a pattern that stands for exactly this path, in place. */
bool pattern_quote(char path[PATH_MAX]);

#endif
