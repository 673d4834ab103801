#include "cli/output.h"
#include "cli/query.h"

#include <stdlib.h>

static bool flag_at(size_t index, struct flag *flag)
{
    static const struct flag flags[] = {
        {"format", 'f', "FORMAT", "text (default), tree, collapsed, html, pprof, jfr or branches"},
        TABLE_FLAGS,
        {"callers", 0, "FUNCTION", "show who calls this function, and what it calls"},
        {"min", 0, "PERCENT", "leave calls below this share out of a tree (default: 0.5)"},
    };
    return query_flag_at(flags, G_N_ELEMENTS(flags), index, flag);
}

static int run(const struct invocation *invocation)
{
    struct query query;
    struct output output;
    int status = EXIT_USAGE;
    if (query_parse(&query, invocation) && output_parse(&output, invocation)) {
        query.request.detail = output.detail;
        query.request.repeats_findings = true;
        query.request.group_label = output.label;
        struct profile *profile = query_read(&query, invocation->operands);
        if (!profile) {
            status = EXIT_FAILURE;
        } else if (query_accept(&query, profile, NULL)) {
            output_prepare(&output, profile, false);
            status = output_write(&output, profile, NULL);
        }
        profile_free(profile);
    }
    query_release(&query);
    return status;
}

const struct command report_command = {
    .name = "report",
    .summary = "show where the time went, or convert a capture",
    .operands = "[FILE...]",
    .description =
        "Merges the captures (by default, sigwalk.data) and writes one report. A FILE "
        "may also be pprof or collapsed stacks from another tool, and - is standard input. "
        "Each filter can be given more than once.",
    .example = "sigwalk report\n"
               "sigwalk report -f tree --thread 'worker*' --from 2s --to 10s\n"
               "sigwalk report --language java --callers HashMap.get\n"
               "sigwalk report monday.data tuesday.data -o flame.html",
    .flag_at = flag_at,
    .run = run,
};
