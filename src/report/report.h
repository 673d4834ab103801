/* The output formats. src/report/formats/NAME.c defines `const struct report_format NAME_format`,
 * and the build lists them. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "profile/diff.h"
#include "profile/table.h"

#include <stdio.h>

struct report_options {
    enum grouping by;
    bool kinds;             /* tell tiers apart */
    bool by_total;          /* sort by total, not by self */
    size_t limit;           /* of rows; 0 for all */
    double min_share;       /* of a call in a tree, from 0 to 1 */
    size_t width;           /* of a terminal, which names are to fit; 0 leaves them whole */
    bool omits_source;      /* from a page */
    bool for_store;         /* pprof, as Pyroscope takes it */
    const char *callers_of; /* a function to show in place of the table, or NULL */
};

struct report_format {
    const char *name;
    const char *suffixes; /* of output files that choose it, such as ".html .htm"; may be NULL */
    const char *ignores;  /* the flags that have no effect on it, such as "sort limit" */
    unsigned detail;      /* enum detail: what the profile must keep */
    bool is_binary;       /* never sent to a terminal */
    /* The caller opens, checks and closes `out`, which may be a pipe. */
    bool (*write)(const struct profile *profile, const struct report_options *options, FILE *out,
                  GError **error);
    /* NULL when the format cannot show a diff. */
    bool (*write_diff)(const struct diff *diff, const struct report_options *options, FILE *out,
                       GError **error);
};

extern const struct report_format *const report_formats[]; /* ends with NULL */

/* These return NULL when there is none. */
const struct report_format *report_format_named(const char *name);
const struct report_format *report_format_of_file(const char *path);

enum { QUANTITY_SIZE = 32 };

/* Spells a weight for people, as "1.25 s", "3.5 MiB" or "12,345". Any unit but time and bytes
 * gives a bare number. Returns `text`. */
const char *spell_quantity(char text[QUANTITY_SIZE], uint64_t weight, const char *unit);

#endif
