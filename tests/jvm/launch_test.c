/* The ways into a JVM as it starts. */
#include "programs.h"

#define BURNER "burner with a long name \U0001F525"

static const char *java(void)
{
    return java_with_programs("jvm");
}

/* The leaf is inlined in a loop, so it shows only with debug information between safepoints. */
static void expect_brief_profile(void)
{
    const char *stacks = RUN_OK("sigwalk report -f collapsed --thread '" BURNER "'");
    ASSERT_SHARE(stacks, "start_thread;.*JavaCalls::call_helper;.*Brief\\.burn", 0.9);
    ASSERT_SHARE(stacks, "Brief\\.burn;Brief\\.loop;Brief\\.leaf$", 0.4);
    ASSERT_LACKS(RUN_OK("sigwalk stats 2>&1"), "DebugNonSafepoints");
}

TEST(preload, adds_nothing_to_the_output)
{
    struct outcome bare = run("%s Brief", java());
    struct outcome preloaded = run("LD_PRELOAD=$AGENT %s Brief", java());
    ASSERT_EQ(preloaded.status, 0);
    ASSERT_STREQ(preloaded.out, bare.out);
    ASSERT_STREQ(preloaded.err, "");
    ASSERT_CONTAINS(RUN_OK("sigwalk report --by thread"), "main, renamed at some length");
    expect_brief_profile();
}

TEST(preload, passes_the_jni_checks_and_outlives_a_halt)
{
    struct outcome outcome = run("sigwalk record -- %s -Xcheck:jni Brief 7", java());
    ASSERT_EQ(outcome.status, 7);
    ASSERT_STREQ(outcome.out, run("%s -Xcheck:jni Brief 7", java()).out);
    expect_brief_profile();
}

TEST(preload, reaches_an_embedded_jvm)
{
    java();
    RUN_OK("sigwalk record -- \"$BUILD/tests/bin/embedder\" \"$(find '%s/' -name libjvm.so |"
           " grep /server/)\" \"$BUILD/jvm/%d-jvm\"",
           jdk_home(), jdk_version());
    const char *stacks = RUN_OK("sigwalk report -f collapsed --thread main");
    ASSERT_SHARE(stacks, ";main;.*Brief\\.burn;Brief\\.loop;Brief\\.leaf$", 0.25);
}

TEST(preload, warns_once_of_a_foreign_jvm)
{
    struct outcome outcome = run("LD_PRELOAD=$AGENT \"$BUILD/tests/bin/foreign_launcher\"");
    ASSERT_EQ(outcome.status, 0);
    ASSERT_MSG(text_matches(outcome.err, "\\Asigwalk: [^\n]*native frames only[^\n]*\n\\z"), "%s",
               outcome.err);
    ASSERT_SHARE(RUN_OK("sigwalk report -f collapsed"), "interpret", 0.8);
}

TEST(agentpath, records_new_threads_and_outlives_a_halt)
{
    struct outcome outcome = run("%s -agentpath:$AGENT=interval=4ms Brief 7", java());
    ASSERT_EQ(outcome.status, 7);
    ASSERT_STREQ(outcome.err, "");
    expect_brief_profile();
}

TEST(agentpath, with_preload_counts_time_once)
{
    struct outcome outcome = run("sigwalk record -- %s -agentpath:$AGENT=file=other Brief", java());
    ASSERT_EQ(outcome.status, 0);
    ASSERT_CONTAINS(outcome.err, "already being recorded");
    ASSERT_LE(json_integer(RUN_OK("sigwalk stats --json"), "cpu_ns"), outcome.cpu_ns * 1.03);
    expect_brief_profile();
}

TEST(agentpath, refuses_a_bad_option_before_anything_runs)
{
    struct outcome outcome = run("%s -agentpath:$AGENT=intervl=4ms Brief", java());
    ASSERT_NE(outcome.status, 0);
    ASSERT_CONTAINS(outcome.err, "sigwalk: unknown option 'intervl'");
    ASSERT_LACKS(outcome.out, "thread ");
}
