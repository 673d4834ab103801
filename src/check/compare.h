/* Compares the two decoders over a whole file. */
#ifndef CHECK_COMPARE_H
#define CHECK_COMPARE_H

#include "check/binary.h"

struct comparison {
    size_t entries, rows;
    size_t disagreements;    /* entries with one or more */
    size_t outside_standard; /* rows whose CFA cannot be compared: see theirs.h */
    struct range *covered;   /* the code with rows that decode; the caller frees it */
    size_t covered_count;
    char problem[256];
};

/* Prints the first disagreements on standard output. False, with `problem`, when libdwarf cannot
 * read the file. */
bool compare_decoders(const struct binary *binary, struct comparison *comparison);

#endif
