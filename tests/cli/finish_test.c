#include "stacks.h"

/* A program with other options belongs to another recording, and is left alone. */
#define UNSEEN "env -i SIGWALK_OPTIONS=other "

static void build_burner(const char *flags, const char *last_statement)
{
    RUN_OK("echo '#include \"host.h\"\n#include <signal.h>\nint main(void) { burn(300); %s; }' |"
           "gcc -g -O2 %s -I$SOURCE/stress/hosts -o burner -x c -",
           last_statement, flags);
}

TEST(finish, a_recording_reads_the_same_without_its_binary)
{
    build_burner("", "return 0");
    struct outcome record = run("sigwalk record -o 'my file' ./burner");
    ASSERT_TRUE(text_matches(record.err, "ms of cpu time in \\d+ samples, 1 thread, 1 process"));
    ASSERT_CONTAINS(record.err, "sigwalk report 'my file'\n");
    const char *report = "sigwalk report 'my file' -f collapsed 2>&1";
    const char *stacks = RUN_OK("%s", report);
    ASSERT_CONTAINS(stacks, ";main;burn");
    ASSERT_STREQ(RUN_OK("rm burner; %s", report), stacks);
}

TEST(finish, time_that_the_agent_could_not_see_is_unsampled)
{
    build_burner("", "return 0");
    RUN_OK("sigwalk record -- sh -c '" UNSEEN "./burner; :'");
    ASSERT_GE(json_integer(RUN_OK("sigwalk stats --json"), "unsampled_ns"), 290000000);
}

TEST(finish, time_lost_to_a_kill_is_a_warning)
{
    build_burner("", "raise(SIGKILL)");
    const char *warning = "the last [0-9.]+ ms of CPU time were lost";
    ASSERT_TRUE(text_matches(
        run("sigwalk record -- sh -c 'sleep 0.3; exec " UNSEEN "./burner'").err, warning));
    ASSERT_TRUE(text_matches(run("sigwalk stats").err, warning));
}

TEST(finish, only_report_says_again_why_names_are_missing)
{
    build_burner("-s", "return 0");
    const char *warning = "of the profile has no function names";
    ASSERT_CONTAINS(run("sigwalk record ./burner").err, warning);
    ASSERT_CONTAINS(run("sigwalk report").err, warning);
    ASSERT_STREQ(run("sigwalk diff sigwalk.data sigwalk.data").err, "");
}

TEST(finish, a_warning_is_given_once_and_kept)
{
    build_burner("-static", "return 0");
    const char *warning = "has no nativemem";
    ASSERT_CONTAINS(run("sigwalk record -e cpu,nativemem -- sh -c './burner; :'").err, warning);
    struct outcome report =
        run("sigwalk report --value cpu; sigwalk diff --value cpu sigwalk.data sigwalk.data");
    ASSERT_STREQ(report.err, "");
    ASSERT_CONTAINS(report.out, "from the recording; see 'sigwalk stats'\n");
    ASSERT_CONTAINS(run("sigwalk stats").err, warning);
    ASSERT_CONTAINS(RUN_OK("sigwalk report -f html"), warning);
}
