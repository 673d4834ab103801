/* The code that no CFI covers. */
#ifndef CHECK_GAPS_H
#define CHECK_GAPS_H

#include "check/binary.h"

struct gap {
    struct range range;
    const char *function; /* the symbol's own spelling, or NULL; lives as long as the binary */
    const char *section;
};

struct gaps {
    struct gap *items; /* by address; the caller frees them */
    size_t count;
    uint64_t code_size, uncovered_size;
};

/* Splits what lies outside `covered` at function symbols, and leaves out alignment padding.
 * Sorts `covered`. */
struct gaps find_gaps(const struct binary *binary, struct range *covered, size_t covered_count);

#endif
