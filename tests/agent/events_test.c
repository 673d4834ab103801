#include "common.h"

TEST(wall, tells_time_on_and_off_the_cpu_apart)
{
    RUN_OK("sigwalk record -e wall -- " WORK " doze 600 compute 300");
    const char *wall = collapsed("--value wall");
    ASSERT_GE(weight_of(wall, "^_start;.*;main;doze;"), 450 * MS);
    ASSERT_GE(weight_of(wall, "^_start;.*;main;compute;burn"), 250 * MS);
    ASSERT_LE(weight_of(collapsed("--value cpu"), "doze"), 30 * MS);
    ASSERT_SHARE(collapsed("--value off-cpu"), "main;doze;|\\[unsampled\\]", 0.95);
}

TEST(wall, interrupts_no_sleep)
{
    RUN_OK("sigwalk record -e wall -i 1ms -- " HOST("no_eintr"));
    ASSERT_SHARE(collapsed("--value off-cpu"), "main;wait_three_ways;", 0.3);
}

TEST(wall, walks_sleepers_whose_frames_hang_on_the_frame_pointer)
{
    RUN_OK("cc -O0 -I\"$SOURCE\"/stress/hosts -o plain \"$SOURCE\"/tests/agent/programs/work.c && "
           "sigwalk record -e wall ./plain doze 400");
    ASSERT_SHARE(collapsed("--value off-cpu"), "^_start;.*;main;doze;", 0.6);
}

TEST(timer, says_when_it_cannot_deliver_the_interval)
{
    struct outcome outcome = run("sigwalk record -i 200us -- " WORK " compute 200");
    ASSERT_CONTAINS(outcome.err, "task-clock");
    ASSERT_WITHIN(stat_of("", "cpu_ns"), 200 * MS, 230 * MS);
}

TEST(perf, task_clock_goes_below_the_tick)
{
    require_perf_event("task-clock");
    RUN_OK("sigwalk record -e task-clock -i 500us -- " WORK " compute 200 thread 200");
    ASSERT_WITHIN(stat_of("", "samples"), 500, 1200);
    ASSERT_SHARE(collapsed(""), "main;compute;burn", 0.45);
    ASSERT_SHARE(collapsed(""), "worker;burn", 0.45);
}

TEST(perf, page_faults_are_counted_where_they_happen)
{
    require_perf_event("page-faults");
    RUN_OK("sigwalk record -e page-faults -c 10 -- " WORK " touch 20000 compute 100");
    ASSERT_WITHIN(weight_of(collapsed(""), "main;touch"), 19500, 20500);
}

TEST(perf, context_switches_are_counted_and_wake_nobody)
{
    require_perf_event("context-switches");
    RUN_OK("sigwalk record -e context-switches -- " WORK " nap 300");
    ASSERT_WITHIN(weight_of(collapsed(""), "main;nap;"), 280, 600);
}

TEST(perf, follows_fork_and_exec)
{
    require_perf_event("task-clock");
    RUN_OK("sigwalk record -e task-clock -i 1ms -- sh -c '" HOST("fork_child") "; exec " WORK
                                                                               " compute 500'");
    ASSERT_SHARE(collapsed(""), "main;child_work;burn", 0.3);
    ASSERT_SHARE(collapsed(""), "main;compute;burn", 0.3);
}

TEST(perf, cycles_are_sampled_or_their_absence_is_explained)
{
    struct outcome outcome = run("sigwalk record -e cycles -- " WORK " compute 200");
    if (outcome.status == 0)
        ASSERT_SHARE(collapsed(""), "main;compute;burn", 0.8);
    else
        ASSERT_TRUE(
            text_matches(outcome.err, "no cycles counter.*use the event|perf_event_paranoid"));
}

TEST(perf, a_refusal_gets_its_cause_and_remedy)
{
    struct outcome outcome = run(CONFINE " refuse sigwalk record -e page-faults true");
    ASSERT_EQ(outcome.status, 2);
    ASSERT_CONTAINS(outcome.err, "seccomp must allow perf_event_open");
    ASSERT_EQ(count_lines(outcome.err), 1);
}
