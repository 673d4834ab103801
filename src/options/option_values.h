/* Numbers as people type them. The host's locale must not matter, so strtod is of no use. */
#ifndef OPTIONS_OPTION_VALUES_H
#define OPTIONS_OPTION_VALUES_H

#include "options/options.h"

#define SPACES " \t\r\n"

/* Reads "1000", "1_000" or "1k". */
bool parse_count(const char *text, uint64_t *count);

/* Reads "524288", "512k", "512 KB" or "0.5MiB". Each unit is 1,024 of the one before. */
bool parse_size(const char *text, uint64_t *bytes);

#endif
