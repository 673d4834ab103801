/* Every row of stress/jvm/cases.tsv, with one run for each workload and its flags. */
#include "java.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ROWS = 128, SECONDS = 3, LONG_SECONDS = 10 };

static struct row {
    char name[32], flags[128], stack[512];
    int first_jdk, last_jdk;
    double least;
} rows[MAX_ROWS];
static size_t row_count;

static bool same_run(const struct row *a, const struct row *b)
{
    return strcmp(a->name, b->name) == 0 && strcmp(a->flags, b->flags) == 0;
}

/* Returns the rows that fall short, as text. */
static const char *run_rows(const struct row *first, double seconds)
{
    const char *collapsed = NULL, *failures = "";
    int jdk = jdk_version();
    for (const struct row *row = first; row < rows + row_count; row++) {
        if (!same_run(row, first) || jdk < row->first_jdk || jdk > row->last_jdk)
            continue;
        if (!collapsed)
            collapsed = record_workload("-i 4ms", strcmp(row->flags, "-") ? row->flags : "",
                                        row->name, seconds);
        double share = stack_share(collapsed, row->stack);
        const char *line = text_of("share %.3f, least %.3f: %s\n", share, row->least, row->stack);
        fputs(line, stdout);
        if (share < row->least)
            failures = text_of("%s%s", failures, line);
    }
    if (!collapsed)
        SKIP("no row is for JDK %d", jdk);
    printf("truncated %.3f\n", stack_share(collapsed, "^\\[truncated"));
    return failures;
}

/* Some rows lie within the sampling noise of a short run. A long one then decides. */
static void check_run(const void *first)
{
    if (*run_rows(first, SECONDS)) {
        const char *failures = run_rows(first, LONG_SECONDS);
        ASSERT_MSG(!*failures, "%s", failures);
    }
}

BEFORE_TESTS static void register_runs(void)
{
    FILE *file = fopen(SOURCE_DIR "/stress/jvm/cases.tsv", "r");
    char line[1024];
    if (!file || !fgets(line, sizeof line, file))
        abort();
    while (fgets(line, sizeof line, file)) {
        struct row *row = &rows[row_count];
        if (++row_count > MAX_ROWS ||
            sscanf(line, "%31[^\t]\t%d-%d\t%127[^\t]\t%511[^\t]\t%lf", row->name, &row->first_jdk,
                   &row->last_jdk, row->flags, row->stack, &row->least) != 6)
            abort();
        const struct row *earlier = rows;
        while (!same_run(earlier, row))
            earlier++;
        char name[64];
        snprintf(name, sizeof name, "%s_row_%zu", row->name, row_count);
        if (earlier == row)
            test_register("cases", name, check_run, row, __FILE__, __LINE__);
    }
    fclose(file);
}
