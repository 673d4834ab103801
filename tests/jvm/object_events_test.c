/* The events alloc, live and lock, on programs that print their own figures. */
#include "programs.h"

#include <stdlib.h>
#include <string.h>

static int64_t weight_of(const char *collapsed, const char *pattern)
{
    int64_t sum = 0;
    char *rest = text_of("%s", collapsed);
    for (char *line; (line = strsep(&rest, "\n")) && *line;) {
        char *space = strrchr(line, ' ');
        *space = '\0';
        sum += text_matches(line, pattern) ? strtoll(space + 1, NULL, 10) : 0;
    }
    return sum;
}

static const char *stacks_of(const char *metric)
{
    return RUN_OK("sigwalk report -f collapsed --value %s", metric);
}

/* A whole stack that ends in these frames, of which "..." stands for any. */
static const char *ending_in(const char *frames)
{
    const char *gap = strstr(frames, "...");
    return gap ? text_of("^[^[].*;\\Q%.*s\\E.*\\Q%s\\E$", (int)(gap - frames), frames, gap + 3)
               : text_of("^[^[].*;\\Q%s\\E$", frames);
}

/* Each line that the program printed for the metric must be within `percent`. */
static void assert_within(int percent, const char *printed, const char *metric)
{
    const char *stacks = stacks_of(metric);
    char *rest = text_of("%s", printed);
    int checked = 0;
    for (char *line; (line = strsep(&rest, "\n")) && *line;) {
        if (strcmp(strsep(&line, " "), metric) != 0)
            continue;
        const char *frames = strsep(&line, " ");
        int64_t figure = strtoll(line, NULL, 10), weight = weight_of(stacks, ending_in(frames));
        ASSERT_MSG(llabs(weight - figure) <= figure * percent / 100,
                   "%s of %s is %lld, not %lld:\n%.6000s", metric, frames, (long long)weight,
                   (long long)figure, stacks);
        checked++;
    }
    ASSERT_GT(checked, 0);
}

static void assert_figures(const char *printed, const char *metric)
{
    assert_within(5, printed, metric);
}

static void assert_all_figures(const char *printed)
{
    const char *report = RUN_OK("sigwalk report --value cpu 2>&1");
    ASSERT_LACKS(printed, "arning");
    ASSERT_LACKS(printed, "WARNING");
    ASSERT_SHARE(stacks_of("cpu"), "Figures\\.run", 0.01);
    assert_figures(printed, "lock");
    ASSERT_FALSE(text_matches(stacks_of("lock"), "Contention\\.free|CountDownLatch|\\.(poll|take);"
                                                 ".*(Queue|Stack|Transferer|ConditionObject) "));
    if (jdk_version() < 11) {
        ASSERT_CONTAINS(report, "alloc and live are not recorded: a JVM samples allocations only");
        return;
    }
    ASSERT_LACKS(report, "not recorded");
    assert_figures(printed, "alloc");
    assert_figures(printed, "live");
}

/* JDK 8's own launcher fails the check. */
static const char *checked_java(void)
{
    return text_of("%s %s", java_command(), jdk_version() > 8 ? "-Xcheck:jni" : "");
}

static void require_sampled_allocations(void)
{
    if (jdk_version() < 11)
        SKIP("sampled allocations need JDK 11");
}

TEST(object_events, all_record_together_under_record)
{
    assert_all_figures(
        RUN_OK("sigwalk record -e cpu,live,lock,nativemem,nativelock --alloc 16k -- %s Figures",
               checked_java()));
}

TEST(object_events, all_record_together_by_agentpath)
{
    assert_all_figures(
        RUN_OK("%s -agentpath:$AGENT=event=cpu,alloc=16k,live,lock=1ms Figures", checked_java()));
}

TEST(object_events, all_record_together_by_a_second_attach)
{
    /* The agent's note about the attach comes after it has switched its events on. */
    const char *printed = RUN_OK(
        "%s sigwalk record -e live,lock -p $pid -d 100ms -o first.data;"
        " sigwalk record -e cpu,live,lock --alloc 16k -p $pid 9>&- & recorder=$!;"
        " until sigwalk report 2>&1 | grep -q 'before the attach'; do kill -0 $recorder; sleep 0.2;"
        " done; echo >&9; while read -r line <&8 && [[ $line != done ]]; do echo \"$line\"; done;"
        " kill -INT $recorder; wait $recorder; " STOP_SERVER,
        start_server(text_of("env --default-signal=INT %s Figures serve", checked_java())));
    assert_all_figures(printed);
    ASSERT_STREQ(read_file("server.out", NULL), "");
}

TEST(object_events, are_on_only_while_a_recording_asks_for_them)
{
    require_sampled_allocations();
    const char *answers =
        RUN_OK("%s load() { '%s/bin/jcmd' $pid JVMTI.agent_load \"$@\" | tail -1; };"
               " ask() { load $AGENT \"\\\"$1\\\"\" | grep -x 'return code: 0' >loaded; };"
               " probe() { load $BUILD/tests/lib/libsampling_probe.so; };"
               " ask file=$PWD/cpu.data; probe; ask stop;"
               " ask live,lock,file=$PWD/all.data; probe; ask stop; probe;"
               " sigwalk record -e live,lock -p $pid -d 100ms; probe; " STOP_SERVER,
               start_server(text_of("%s Figures serve", java_command())), jdk_home());
    ASSERT_STREQ(answers, "return code: 0\nreturn code: 3\nreturn code: 0\nreturn code: 0\n");
}

TEST(object_events, alloc_is_right_for_mixed_and_for_cycling_sizes)
{
    require_sampled_allocations();
    int percent = jdk_version() == 11 ? 15 : 5; /* see limits.md */
    assert_within(percent,
                  RUN_OK("sigwalk record --alloc 128k -- %s Allocations 1024 mix", java_command()),
                  "alloc");
    assert_within(percent,
                  RUN_OK("sigwalk record -e alloc -- %s Allocations 8192 cycle", java_command()),
                  "alloc");
    if (jdk_version() == 11)
        assert_figures(RUN_OK("sigwalk record --alloc 128k -- %s -XX:-UseTLAB Allocations 1024 mix",
                              java_command()),
                       "alloc");
}

TEST(object_events, live_follows_every_sample_under_each_collector)
{
    require_sampled_allocations();
    const char *collectors[] = {"Serial", "Parallel", "G1", "Z"};
    for (size_t i = 0; i < (jdk_version() >= 17 ? 4 : 3); i++)
        assert_figures(RUN_OK("sigwalk record -e live --alloc 4k -- %s -Xmx1g -XX:+Use%sGC"
                              " Allocations 64 leak",
                              java_command(), collectors[i]),
                       "live");
}

TEST(object_events, a_free_lock_costs_no_walk)
{
    RUN_OK("sigwalk record --lock 1us -- %s Contention 30", java_command());
    ASSERT_LT(json_integer(RUN_OK("sigwalk stats --json"), "samples"), 1000);
    ASSERT_LACKS(stacks_of("lock"), "Contention.free");
}

TEST(object_events, virtual_threads_have_their_own_stacks)
{
    if (jdk_version() < 21)
        SKIP("virtual threads need JDK 21");
    assert_figures(RUN_OK("sigwalk record -e lock -- %s Contention 1500 virtual", checked_java()),
                   "lock");
    ASSERT_SHARE(stacks_of("lock"), "enterSpecial;.*VirtualThread\\.run;.*Contention\\.", 0.95);
    assert_figures(
        RUN_OK("%s -agentpath:$AGENT=alloc=16k,live Allocations 128 virtual", checked_java()),
        "live");
    ASSERT_SHARE(stacks_of("live"), "enterSpecial;.*VirtualThread\\.run;.*leaked", 0.9);
}

TEST(object_events, the_jdk_reads_them_from_a_jfr_file)
{
    require_sampled_allocations();
    RUN_OK("%s -agentpath:$AGENT=event=cpu,alloc=512k,live,lock=10ms,file=app.jfr Figures",
           java_command());
    const char *expected[][2] = {
        {"ExecutionSample", "Figures\\.run"},
        {"ObjectAllocationSample", "objectClass = int\\[\\][^}]*Allocations\\.dropped"},
        {"LiveObject", "objectClass = long\\[\\][^}]*Allocations\\.leaked"},
        {"JavaMonitorEnter", "monitorClass = Contention\\$Account[^}]*Contention\\.monitor"},
        {"ThreadPark", "parkedClass = \\S*ReentrantLock\\$NonfairSync[^}]*Contention\\.acquire"}};
    for (size_t i = 0; i < sizeof expected / sizeof *expected; i++) {
        const char *events = RUN_OK("'%s/bin/jfr' print --stack-depth 64 --events %s app.jfr",
                                    jdk_home(), expected[i][0]);
        ASSERT_MSG(text_matches(events, expected[i][1]), "%s: %.3000s", expected[i][0], events);
    }
}
