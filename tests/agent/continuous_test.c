#include "common.h"

TEST(continuous, a_delay_leaves_out_the_start)
{
    RUN_OK("sigwalk record --delay 2s -- " WORK " thread 20 doze 2200 compute 200");
    ASSERT_SHARE(collapsed(""), "main;compute", 0.85);
    ASSERT_LACKS(collapsed(""), "worker");
}

TEST(continuous, a_duration_ends_the_recording_and_its_thread)
{
    ASSERT_STREQ(RUN_OK("sigwalk record -d 1500ms -- sh -c '" WORK
                        " compute 50 doze 1800 thread 100; "
                        "ls /proc/$$/task | wc -l'"),
                 "1\n");
    ASSERT_CONTAINS(collapsed(""), "main;compute");
    ASSERT_LACKS(collapsed(""), "worker");
}

TEST(continuous, each_file_of_a_loop_stands_alone_and_nothing_falls_between)
{
    struct outcome outcome =
        run("SIGWALK_OPTIONS=loop=200ms,file=part-%%p-%%n " PRELOAD WORK " compute 900");
    ASSERT_EQ(outcome.status, 0);
    ASSERT_GE(count_lines(RUN_OK("ls part-*")), 4);
    ASSERT_SHARE(collapsed("part-*-2"), "^_start;.*;main;compute;burn|^\\[unsampled\\]", 0.99);
    ASSERT_WITHIN(stat_of("part-*", "cpu_ns"), 900 * MS, (int64_t)outcome.cpu_ns);
}

TEST(continuous, a_tree_shares_the_files_that_are_named_by_time)
{
    RUN_OK("SIGWALK_OPTIONS=loop=1s,file=at-%%t " PRELOAD "sh -c '" WORK
           " compute 100 doze 1000 & " WORK " doze 1000 thread 100; wait'");
    ASSERT_TRUE(text_matches(RUN_OK("ls"), "^(at-20\\d{6}-\\d{6}\n){2,}$"));
    ASSERT_SHARE(collapsed("at-*"), "worker", 0.3);
    ASSERT_SHARE(collapsed("at-*"), "main;compute", 0.3);
}

TEST(continuous, conversion_is_unseen_by_the_host)
{
    RUN_OK("SIGWALK_OPTIONS=loop=300ms,file=%%p-%%n.collapsed " PRELOAD WORK " childless 800");
    ASSERT_TRUE(text_matches(RUN_OK("ls"), "^(\\d+-\\d+\\.collapsed\n){3,}$"));
    const char *stacks = RUN_OK("cat *.collapsed");
    ASSERT_WITHIN(weight_of(stacks, "."), 800 * MS, 900 * MS);
    ASSERT_CONTAINS(stacks, "main;childless;compute;burn");
}

TEST(continuous, takes_async_profilers_agent_string)
{
    require_program("jfr");
    RUN_OK("SIGWALK_OPTIONS=start,event=cpu,wall,loop=1m,file=profile_%%p.jfr " PRELOAD WORK
           " compute 200 doze 100");
    ASSERT_TRUE(text_matches(RUN_OK("ls"), "^profile_\\d+\\.jfr\n$"));
    ASSERT_CONTAINS(RUN_OK("jfr print --events jdk.ExecutionSample profile_*.jfr"), "compute");
}
