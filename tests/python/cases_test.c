/* Python's rows of stress/runtimes/cases.tsv, with one run for each workload. */
#include "cases.h"
#include "python.h"

#include <string.h>

static void check_run(const void *argument)
{
    const struct case_row *first = argument;
    const char *collapsed = RUN_OK("sigwalk record -i 4ms -- " PYTHON " " PROGRAMS
                                   "/%s.py && sigwalk report -f collapsed",
                                   first->name);
    for (const struct case_row *row = first; row; row = row->next)
        ASSERT_SHARE(collapsed, row->stack, row->least_share);
    ASSERT_LE(100 * stack_share(collapsed, "_PyEval_EvalFrameDefault|^\\[truncated"), 1);
}

static void register_run(const struct case_row *first)
{
    if (strncmp(first->name, "py_", strlen("py_")) == 0)
        test_register("cases", first->name, check_run, first, __FILE__, __LINE__);
}

BEFORE_TESTS static void register_runs(void)
{
    each_case_run(RUNTIME_CASES, register_run);
}
