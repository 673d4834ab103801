/* Every row of stress/jvm/cases.tsv, with one run for each workload and its flags. */
#include "cases.h"
#include "java.h"

#include <stdio.h>

enum { SECONDS = 3, LONG_SECONDS = 10 };

/* These have a row that lies within the sampling noise of a short run. */
static double seconds_for(const struct case_row *first)
{
    bool is_close =
        text_matches(first->name, *first->flags ? "^Deopt$" : "^(Split|Upcall|H2Queries)$");
    return is_close ? LONG_SECONDS : SECONDS;
}

static void check_run(const void *first)
{
    const char *collapsed = NULL, *failures = "";
    int jdk = jdk_version();
    for (const struct case_row *row = first; row; row = row->next) {
        if (!is_for_jdk(row, jdk))
            continue;
        if (!collapsed)
            collapsed = record_workload("-i 4ms", row->flags, row->name, seconds_for(row));
        double share = stack_share(collapsed, row->stack);
        const char *line =
            text_of("share %.3f, least %.3f: %s\n", share, row->least_share, row->stack);
        fputs(line, stdout);
        if (share < row->least_share)
            failures = text_of("%s%s", failures, line);
    }
    if (!collapsed)
        SKIP("no row is for JDK %d", jdk);
    printf("truncated %.3f\n", stack_share(collapsed, "^\\[truncated"));
    ASSERT_MSG(!*failures, "%s", failures);
}

static void register_run(const struct case_row *first)
{
    test_register("cases", text_of("%s_row_%zu", first->name, first->number), check_run, first,
                  __FILE__, __LINE__);
}

BEFORE_TESTS static void register_runs(void)
{
    each_case_run(JVM_CASES, register_run);
}
