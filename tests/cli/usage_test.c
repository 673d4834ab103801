#include "stacks.h"

#include <string.h>

TEST(usage, every_command_has_help_with_an_example)
{
    char *names =
        text_of("%s", RUN_OK("sigwalk --help | sed -n '/^Commands/,/^$/s/^  \\(\\w*\\).*/\\1/p'"));
    ASSERT_CONTAINS(names, "report\nstack\nstats\n");
    for (char *name; (name = strsep(&names, "\n")) && *name;) {
        const char *help = RUN_OK("sigwalk %s --help", name);
        ASSERT_TRUE(text_matches(help, text_of("(?s)Example:\n.*sigwalk %s", name)));
        ASSERT_STREQ(RUN_OK("sigwalk help %s", name), help);
    }
    ASSERT_STREQ(RUN_OK("sigwalk --version"), "sigwalk " SIGWALK_VERSION "\n");
}

TEST(usage, a_mistake_gets_one_line)
{
    static const char *const cases[][2] = {
        {"reprot", "unknown command 'reprot'; did you mean 'report'?"},
        {"report --fromat=html", "unknown option '--fromat'; did you mean '--format'?"},
        {"report -Z", "unknown option '-Z'; 'sigwalk report --help' lists them"},
        {"report -f", "--format needs a value"},
        {"stats --json=yes", "--json takes no value"},
        {"report -f colapsed", "unknown format 'colapsed'; did you mean 'collapsed'?"},
        {"report --by colour", "the choices are symbol, module, thread, process, line"},
        {"report -n many", "--limit takes a number"},
        {"report --min 200", "--min takes a percentage"},
        {"report --from soon", "--from"},
        {"report --from 2s --to 1s", "--to must be later than --from"},
        {"diff one", "diff takes two files"},
        {"diff a b -f tree", "a diff cannot be written as tree"},
        {"annotate", "annotate needs the name of a function"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct outcome outcome = run("sigwalk %s", cases[i][0]);
        ASSERT_CONTAINS(outcome.err, cases[i][1]);
        ASSERT_STREQ(strchr(outcome.err, '\n'), "\n");
        ASSERT_STREQ(outcome.out, "");
        ASSERT_EQ(outcome.status, 2);
    }
}
