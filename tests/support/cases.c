#include "cases.h"

#include "shell.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool parse_integer(const char *text, int *number)
{
    char *end;
    *number = (int)strtol(text, &end, 10);
    return end > text && !*end;
}

static bool parse_jdks(char *text, struct case_row *row)
{
    const char *first = strsep(&text, "-");
    return text && parse_integer(first, &row->first_jdk) && parse_integer(text, &row->last_jdk) &&
           row->first_jdk <= row->last_jdk;
}

bool parse_case_row(enum case_table table, char *line, struct case_row *row)
{
    enum { MOST_FIELDS = 6 };
    char *fields[MOST_FIELDS], *end;
    size_t count = table == JVM_CASES ? MOST_FIELDS : table == HOST_CASES ? 5 : 3;
    line[strcspn(line, "\n")] = '\0';
    for (size_t i = 0; i < count; i++)
        if (!(fields[i] = strsep(&line, "\t")) || !*fields[i])
            return false;
    /* The stack comes before its share and why, except in the runtimes' table. */
    row->name = fields[0];
    row->stack = fields[table == RUNTIME_CASES ? 2 : count - 3];
    row->least_share = strtod(fields[count - 2], &end);
    row->flags = table == JVM_CASES && strcmp(fields[2], "-") != 0 ? fields[2] : "";
    return !line && !*end && row->least_share >= 0 && row->least_share <= 1 &&
           (table != JVM_CASES || parse_jdks(fields[1], row)) &&
           (table != HOST_CASES || parse_integer(fields[1], &row->status));
}

static void fail_with(const void *message)
{
    FAIL("%s", (const char *)message);
}

static void register_failure(const char *folder, size_t line, const char *message)
{
    test_register("malformed", text_of("%s_line_%zu", folder, line), fail_with,
                  text_of("stress/%s/cases.tsv:%zu: %s", folder, line, message), __FILE__,
                  __LINE__);
}

/* Returns whether the row starts a run. */
static bool join_run(struct case_row *rows, struct case_row *row)
{
    for (struct case_row *earlier = row; earlier-- > rows;) {
        if (strcmp(earlier->name, row->name) == 0 && strcmp(earlier->flags, row->flags) == 0) {
            earlier->next = row;
            return false;
        }
    }
    return true;
}

void each_case_run(enum case_table table, void (*take)(const struct case_row *first))
{
    enum { MAX_ROWS = 1024 };
    static struct case_row all_rows[RUNTIME_CASES + 1][MAX_ROWS];
    struct case_row *rows = all_rows[table];
    bool starts_run[MAX_ROWS];
    const char *folder = (const char *[]){"hosts", "jvm", "runtimes"}[table];
    FILE *file = fopen(text_of("%s/stress/%s/cases.tsv", SOURCE_DIR, folder), "r");
    size_t count = 0, lines = 0;
    for (char *line = NULL; file && getline(&line, &(size_t){0}, file) > 0; line = NULL) {
        if (++lines == 1)
            continue;
        if (count == MAX_ROWS || !parse_case_row(table, line, &rows[count])) {
            register_failure(folder, lines, "the row is malformed, or one too many");
            continue;
        }
        rows[count].number = lines - 1;
        starts_run[count] = join_run(rows, &rows[count]);
        count++;
    }
    if (file)
        fclose(file);
    if (lines < 2)
        register_failure(folder, 0, "the table is missing or empty");
    for (size_t i = 0; i < count; i++)
        if (starts_run[i])
            take(&rows[i]);
}
