#include "report/annotate.h"
#include "cli/query.h"

#include <stdlib.h>

static bool flag_at(size_t index, struct flag *flag)
{
    static const struct flag flags[] = {
        {"source", 0, "DIR", "look for source files under this folder"},
        {"all", 'a', NULL, "show every line and instruction, not just those near some weight"},
    };
    return query_flag_at(flags, G_N_ELEMENTS(flags), index, flag);
}

static int show(const struct invocation *invocation, struct query *query)
{
    /* The other commands take files first, so `annotate FILE FUNCTION` is understood too. */
    char **operands = invocation->operands;
    if (invocation->operand_count == 2 && g_file_test(operands[0], G_FILE_TEST_IS_REGULAR) &&
        !g_file_test(operands[1], G_FILE_TEST_EXISTS) && !g_str_equal(operands[1], "-")) {
        char *file = operands[0];
        operands[0] = operands[1];
        operands[1] = file;
    }
    struct profile *profile = query_read(query, operands + 1);
    if (!profile)
        return EXIT_FAILURE;
    if (!query_accept(query, profile, NULL)) {
        profile_free(profile);
        return EXIT_USAGE;
    }
    g_autoptr(GError) error = NULL;
    struct annotation annotation = {profile, operands[0], flag_value(invocation, "source"),
                                    flag_given(invocation, "all"), stdout};
    if (!annotate(annotation, &error))
        complain("%s", error->message);
    profile_free(profile);
    return error ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int run(const struct invocation *invocation)
{
    if (invocation->operand_count == 0) {
        complain("annotate needs the name of a function; 'sigwalk report' lists them");
        return EXIT_USAGE;
    }
    const char *source = flag_value(invocation, "source");
    if (source && !g_file_test(source, G_FILE_TEST_IS_DIR)) {
        complain("--source takes a folder, and '%s' is none", source);
        return EXIT_USAGE;
    }
    struct query query;
    int status = query_parse(&query, invocation) ? show(invocation, &query) : EXIT_USAGE;
    query_release(&query);
    return status;
}

const struct command annotate_command = {
    .name = "annotate",
    .summary = "show one function by source line and instruction",
    .operands = "FUNCTION [FILE...]",
    .description = "Shows where in a function the time went: by source line, and by instruction "
                   "for native code or bytecode index for Java. The end of a name is enough, such "
                   "as HashMap.get. The default FILE is sigwalk.data.",
    .example = "sigwalk annotate lzma_code\n"
               "sigwalk annotate com.example.Parser.next server.data --source src/main/java",
    .flag_at = flag_at,
    .run = run,
};
