#include "cli/query.h"
#include "report/text.h"

#include <stdlib.h>

static bool flag_at(size_t index, struct flag *flag)
{
    static const struct flag flags[] = {{"json", 'j', NULL, "print one JSON object"}};
    return query_flag_at(flags, G_N_ELEMENTS(flags), index, flag);
}

static int run(const struct invocation *invocation)
{
    if (flag_given(invocation, "json") && flag_given(invocation, "value")) {
        complain("--value has no effect with --json, which gives the total of every metric");
        return EXIT_USAGE;
    }
    struct query query;
    int status = EXIT_USAGE;
    if (query_parse(&query, invocation)) {
        query.request.repeats_notes = true;
        struct profile *profile = query_read(&query, invocation->operands);
        if (!profile) {
            status = EXIT_FAILURE;
        } else if (query_accept(&query, profile, NULL)) {
            print_stats(stdout, profile, flag_given(invocation, "json"));
            status = EXIT_SUCCESS;
        }
        profile_free(profile);
    }
    query_release(&query);
    return status;
}

const struct command stats_command = {
    .name = "stats",
    .summary = "show how far a capture can be trusted",
    .operands = "[FILE...]",
    .description =
        "Counts the samples of a capture (by default, sigwalk.data): those that reached "
        "their thread's root, those with a guessed frame, those truncated, by reason, "
        "and those dropped. It also repeats the warnings that were given when it was recorded.",
    .example = "sigwalk stats sigwalk.data --json",
    .flag_at = flag_at,
    .run = run,
};
