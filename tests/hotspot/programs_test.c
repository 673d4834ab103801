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

TEST(programs, virtual_threads_that_only_switch_are_whole_and_untaxed)
{
    if (jdk_version() < 21)
        SKIP("virtual threads need JDK 21");
    const char *collapsed = record_workload("-i 4ms", "-Dwork=0", "Virtual", 6);
    const char *below = "Virtual\\.task;(Virtual\\.descend;){40}Virtual\\.yieldAndBurn;";
    ASSERT_SHARE(collapsed, text_of("^[^[].*enterSpecial;.*%s.*doYield;.*reeze", below), 0.02);
    ASSERT_SHARE(collapsed, "^[^[].*Continuation\\.run;.*enterSpecial;.*[tT]haw", 0.02);
    ASSERT_LT(1000 * stack_share(collapsed, "^\\[truncated"), 10);
    /* No frame that a freeze has copied is there twice, and none is missing. */
    ASSERT_TRUE(stack_share(collapsed, "^[^[].*descend;Virtual\\.yieldAndBurn;.*doYield") ==
                stack_share(collapsed, text_of("^[^[].*%s(?!.*descend).*doYield", below)));
    ASSERT_LACKS(collapsed, "JvmtiVTMSTransitionDisabler::VTMS_vthread");
}

TEST(programs, another_agent_still_hears_of_virtual_threads)
{
    if (jdk_version() < 21)
        SKIP("virtual threads need JDK 21");
    const char *debugger = "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,quiet=y,"
                           "address=127.0.0.1:0";
    const char *orders[] = {text_of("%s -agentpath:$AGENT", debugger),
                            text_of("-agentpath:$AGENT %s", debugger)};
    for (size_t i = 0; i < 2; i++) {
        RUN_OK("%s %s -Dwork=0 Virtual 2", java_command(), orders[i]);
        ASSERT_CONTAINS(RUN_OK("sigwalk report -f collapsed"),
                        "JvmtiVTMSTransitionDisabler::VTMS_vthread");
    }
}

TEST(programs, an_attach_does_not_tax_virtual_threads)
{
    if (jdk_version() < 21)
        SKIP("virtual threads need JDK 21");
    RUN_OK("%s -Dwork=0 Virtual 60 & pid=$!; trap 'kill $pid' EXIT;"
           " until grep -qs ForkJoinPool /proc/$pid/task/*/comm; do sleep 0.1; done;"
           " sigwalk record -i 4ms -d 2s -p $pid",
           java_command());
    const char *collapsed = RUN_OK("sigwalk report -f collapsed --by thread");
    ASSERT_SHARE(collapsed, "^[^;]*ForkJoinPool-1-worker-1.*Virtual\\.yieldAndBurn", 0.01);
    ASSERT_LACKS(collapsed, "JvmtiVTMSTransitionDisabler::VTMS_vthread");
    ASSERT_CONTAINS(RUN_OK("sigwalk stats 2>&1"), "virtual threads were already in use");
}
