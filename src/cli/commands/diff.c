#include "cli/output.h"
#include "cli/query.h"

#include <stdlib.h>
#include <string.h>

static bool flag_at(size_t index, struct flag *flag)
{
    static const struct flag flags[] = {
        {"format", 'f', "FORMAT", "text (default), html or collapsed"},
        TABLE_FLAGS,
        {"normalize", 0, NULL, "compare shares of each total, for runs of different lengths"},
    };
    return query_flag_at(flags, G_N_ELEMENTS(flags), index, flag);
}

static bool is_usable(const struct invocation *invocation, const struct output *output)
{
    if (invocation->operand_count != 2)
        complain("diff takes two files, BEFORE and AFTER");
    else if (!output->format->write_diff)
        complain("a diff cannot be written as %s: use text, html or collapsed",
                 output->format->name);
    else
        return true;
    return false;
}

static int compare(const struct invocation *invocation, struct query *query,
                   const struct output *output)
{
    query->request.detail = output->detail & ~(unsigned)(DETAIL_ALL_METRICS | DETAIL_TIMELINE);
    query->request.group_label = output->label;
    struct profile *before = query_read(query, (char *[]){invocation->operands[0], NULL});
    struct profile *after = before ? query_read(query, invocation->operands + 1) : NULL;
    int status = after ? EXIT_USAGE : EXIT_FAILURE;
    if (after && query_accept(query, before, after)) {
        output_prepare(output, before, true);
        output_prepare(output, after, true);
        struct diff diff = {before, after, flag_given(invocation, "normalize")};
        if (!diff.normalize && strcmp(before->value.name, after->value.name) != 0) {
            complain("warning: one file measures %s and the other %s, so shares are compared",
                     before->value.name, after->value.name);
            diff.normalize = true;
        }
        if (!diff.normalize && strcmp(before->value.unit, after->value.unit) != 0) {
            complain("warning: one file is in %s and the other in %s, so shares are compared",
                     before->value.unit, after->value.unit);
            diff.normalize = true;
        }
        status = output_write(output, NULL, &diff);
    }
    profile_free(before);
    profile_free(after);
    return status;
}

static int run(const struct invocation *invocation)
{
    struct query query;
    struct output output;
    int status = EXIT_USAGE;
    if (query_parse(&query, invocation) && output_parse(&output, invocation) &&
        is_usable(invocation, &output))
        status = compare(invocation, &query, &output);
    query_release(&query);
    return status;
}

const struct command diff_command = {
    .name = "diff",
    .summary = "compare two profiles",
    .operands = "BEFORE AFTER",
    .description = "Shows what changed between two captures, or files of collapsed stacks, as a "
                   "table or a differential flame graph. A change that sampling alone could have "
                   "made is marked as noise.",
    .example = "sigwalk diff sigwalk.data.old sigwalk.data\n"
               "sigwalk diff before.data after.data -o change.html",
    .flag_at = flag_at,
    .run = run,
};
