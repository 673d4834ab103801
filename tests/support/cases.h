/* The tables stress/{hosts,jvm,runtimes}/cases.tsv: which stacks each program must show. */
#ifndef CASES_H
#define CASES_H

#include <stdbool.h>
#include <stddef.h>

struct case_row {
    size_t number; /* from 1, after the heading */
    const char *name, *stack;
    double least_share;
    int status;                  /* of a host */
    const char *flags;           /* of a JVM; else empty */
    int first_jdk, last_jdk;     /* likewise */
    const struct case_row *next; /* of the same run: with the same name and flags */
};

enum case_table { HOST_CASES, JVM_CASES, RUNTIME_CASES };

/* Calls `take` with the first row of each run. A malformed row is registered as a test that fails,
 * so call this from a function marked BEFORE_TESTS. */
void each_case_run(enum case_table table, void (*take)(const struct case_row *first));

/* Fills `row` from a line, which it cuts up and points into. False if the line is malformed. */
bool parse_case_row(enum case_table table, char *line, struct case_row *row);

static inline bool is_for_jdk(const struct case_row *row, int jdk)
{
    return row->first_jdk <= jdk && jdk <= row->last_jdk;
}

#endif
