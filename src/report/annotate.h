/* One function's value by source line, and by instruction or bytecode index. */
#ifndef REPORT_ANNOTATE_H
#define REPORT_ANNOTATE_H

#include "report/report.h"

struct annotation {
    const struct profile *profile;
    const char *function;
    const char *source_folder; /* where else to look for source files, or NULL */
    bool shows_all;            /* lines and instructions, however far from any weight */
    FILE *out;
};

/* `function` may be the end of a name, as in HashMap.get, if only one function's ends so. */
bool annotate(struct annotation annotation, GError **error);

/* Each takes some `struct row`s of the function, in order. The first takes rows by line, of one
 * file, and the second rows by location, of one module. */
void annotate_lines(const struct annotation *annotation, struct row *const *rows, size_t count);
void annotate_instructions(const struct annotation *annotation, struct row *const *rows,
                           size_t count);

/* The two columns that start each line: blank when there is no weight. */
void print_self_and_total(const struct annotation *annotation, uint64_t self, uint64_t total);
void print_columns(const struct annotation *annotation, const char *rest);

#endif
