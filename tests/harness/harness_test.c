/* The checks that keep other tests from passing unseen. */
#include "cases.h"
#include "shell.h"

#include <stdlib.h>

TEST(skips, fail_unless_a_list_allows_them)
{
    if (getenv("HARNESS_SKIP"))
        SKIP("no flux capacitor");
    const char *self =
        "HARNESS_SKIP=1 $BUILD/tests/bin/harness_tests --gtest_filter='skips.*' >log";
    RUN_OK("printf '# none\\n\\nskips\\tno root\\nother\\tno flux\\n' >near;"
           "printf 'skips.fail\\t^no flux\\n' >exact");
    RUN_OK("env -u SIGWALK_ALLOWED_SKIPS %s", self);
    RUN_OK("SIGWALK_ALLOWED_SKIPS=near:exact %s", self);
    ASSERT_EQ(run("SIGWALK_ALLOWED_SKIPS=near %s", self).status, 1);
    ASSERT_CONTAINS(read_file("log", NULL), "no list in SIGWALK_ALLOWED_SKIPS allows");
    ASSERT_EQ(run("SIGWALK_ALLOWED_SKIPS=missing %s", self).status, 1);
}

TEST(cases, a_malformed_row_is_noticed)
{
    static const char *const hosts[] = {"",
                                        "a 0 main 0.5 why",
                                        "a\t0\tmain\t0.5",
                                        "a\t0\tmain\t50%\twhy",
                                        "a\t0\tmain\t50\twhy",
                                        "a\tok\tmain\t0.5\twhy",
                                        "a\t0\t\t0.5\twhy",
                                        "a\t0\tmain\t0.5\twhy\tmore"};
    struct case_row row;
    for (size_t i = 0; i < sizeof hosts / sizeof *hosts; i++)
        ASSERT_MSG(!parse_case_row(HOST_CASES, text_of("%s\n", hosts[i]), &row), "%s", hosts[i]);
    ASSERT_FALSE(parse_case_row(JVM_CASES, text_of("A\t25-8\t-\tmain\t0.5\twhy\n"), &row));
    ASSERT_TRUE(parse_case_row(JVM_CASES, text_of("A\t11-21\t-Xint\tmain\t0.5\twhy\n"), &row));
    ASSERT_STREQ(row.flags, "-Xint");
    ASSERT_STREQ(row.stack, "main");
    ASSERT_TRUE(row.least_share == 0.5 && is_for_jdk(&row, 21) && !is_for_jdk(&row, 8));
}
