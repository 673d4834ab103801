/* Where a report goes and how it looks: the flags that `report` and `diff` share. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include "cli/command.h"
#include "report/report.h"

/* clang-format off */
#define TABLE_FLAGS \
    {"output", 'o', "OUT", "write to this file, whose suffix chooses the format"}, \
    {"by", 'b', "WHAT", "the table's rows, or the stacks' root: symbol (default), module, thread, " \
                        "pool, process, program, line or label:KEY"}, \
    {"sort", 's', "WHAT", "the table's order: self (default) or total"}, \
    {"limit", 'n', "ROWS", "the table's length, or 0 for all (default: 40 on a terminal, else all)"}, \
    {"width", 'w', "COLUMNS", "shorten names to fit, or 0 not to (default: the terminal's width)"}, \
    {"kinds", 'k', NULL, "tell interpreted, C1, C2 and inlined frames apart"}, \
    {"no-source", 0, NULL, "leave the text of source lines out of a page"}
/* clang-format on */

struct output {
    const struct report_format *format;
    struct report_options options;
    const char *label; /* the KEY of --by label:KEY */
    unsigned detail;   /* that the profile needs */
    const char *path;  /* or NULL for standard output */
};

/* Returns false after complaining. */
bool output_parse(struct output *output, const struct invocation *invocation);

/* In the formats that show stacks, --by gives each a new root. */
void output_prepare(const struct output *output, struct profile *profile, bool for_diff);

/* Writes a diff if there is one, else the profile. Returns the exit status. */
int output_write(const struct output *output, const struct profile *profile,
                 const struct diff *diff);

#endif
