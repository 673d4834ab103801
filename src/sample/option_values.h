/* Numbers as people type them. The host's locale must not matter, so strtod is of no use. */
#ifndef SAMPLE_OPTION_VALUES_H
#define SAMPLE_OPTION_VALUES_H

#include "sample/options.h"

#define SPACES " \t\r\n"

/* Reads "1000", "1_000" or "1k". */
bool parse_count(const char *text, uint64_t *count);

#endif
