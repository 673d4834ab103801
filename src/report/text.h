/* What the reports for a terminal share. */
#ifndef REPORT_TEXT_H
#define REPORT_TEXT_H

#include "report/report.h"

double percent(uint64_t part, uint64_t whole);

/* One line, with no end: the total, the samples, threads and processes, and what went wrong. */
void print_totals(FILE *out, const struct profile *profile);

/* A line for each sampled metric that is no part of the value, after `before`. */
void print_other_metrics(FILE *out, const struct profile *profile, const char *before);

/* The command, the totals and a blank line. */
void print_heading(FILE *out, const struct profile *profile);

/* A share of the profile's value and its quantity, in AMOUNT_WIDTH columns. */
enum { AMOUNT_WIDTH = 20 };
void print_amount(FILE *out, const struct profile *profile, uint64_t weight);

/* Names the tiers among `kinds`, which has a bit for each enum code_kind, as " [c1, c2]". A
 * native function that also ran as itself gets none. */
void print_tiers(FILE *out, const struct profile *profile, unsigned kinds);

/* The same, added to a text. */
void append_tiers(GString *text, const struct profile *profile, unsigned kinds);

/* A row's name, its tiers, its detail and the end of the line. `room` is as for print_fitted(). */
void print_row_name(FILE *out, const struct profile *profile, const struct row *row, size_t room);

/* Ends a table that was cut short. */
void print_rows_left(FILE *out, size_t count);

void print_table(FILE *out, const struct profile *profile, const struct report_options *options);
bool print_callers(FILE *out, const struct profile *profile, const struct report_options *options,
                   GError **error);
void print_diff_table(FILE *out, const struct diff *diff, const struct report_options *options);
void print_stats(FILE *out, const struct profile *profile, bool as_json);

#endif
