/* Real programs, through the command. */
#include "java.h"

#include <stdio.h>

TEST(programs, javac_s_stacks_are_whole)
{
    struct outcome sources = run("\"$SOURCE/stress/jvm/javac-sources.sh\" '%s' src", jdk_home());
    if (sources.status == 77)
        SKIP("%s", sources.err);
    ASSERT_MSG(sources.status == 0, "%s", sources.err);
    RUN_OK("sigwalk record -i 4ms -- %s Javac 0 src", java_command());
    const char *stats = RUN_OK("sigwalk stats --json");
    printf("%s", stats);
    ASSERT_GT(json_integer(stats, "samples"), 400);
    ASSERT_GE(1000 * json_integer(stats, "complete"), 995 * json_integer(stats, "samples"));
    ASSERT_SHARE(RUN_OK("sigwalk report -f collapsed"), "Javac\\.main;.*com\\.sun\\.tools\\.javac",
                 0.1);
}

TEST(programs, a_slow_static_initialiser_shows_its_cause)
{
    if (jdk_version() > 11)
        SKIP("later JDKs do not resolve each call again");
    record_workload("-i 4ms", "", "Clinit", 1.5);
    ASSERT_SHARE(
        RUN_OK("sigwalk report -f collapsed --kinds"),
        "Table\\.<clinit>_\\[.\\];Clinit\\$Table\\.fill_\\[[1j]\\];resolve_static_call[^;]*;"
        "SharedRuntime::resolve_static_call_C",
        0.4);
}

TEST(programs, the_vm_may_walk_the_same_stack_at_the_highest_rate)
{
    const char *collapsed = record_workload("-e signals -i 20us", "", "Loader", 3);
    const char *stats = RUN_OK("sigwalk stats --json");
    printf("%s", stats);
    ASSERT_GT(json_integer(stats, "samples"), 200);
    ASSERT_SHARE(collapsed, "Loader\\.main;.*JVM_FillInStackTrace", 0.02);
    ASSERT_LT(1000 * stack_share(collapsed, "^\\[truncated"), 10);
}

TEST(programs, sleeping_threads_have_whole_stacks)
{
    RUN_OK("sigwalk record -e wall -- %s -Xbatch Sleepers 3", java_command());
    const char *collapsed = RUN_OK("sigwalk report -f collapsed --value wall");
    const char *ways[] = {"Sleep;java.lang.Thread.sleep", "Wait;java.lang.Object.wait",
                          "Park;.*Unsafe_Park", "Monitor;.*ObjectMonitor::", "Read;.*Java_sun_nio"};
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
        const char *stack = text_of("^[^[].*start_thread;.*call_stub;java.lang.Thread.run.*"
                                    "(?<!descend);(Sleepers.descend;){5}[^;]*;Sleepers.in%s",
                                    ways[i]);
        ASSERT_SHARE(collapsed, stack, 0.002);
    }
}
