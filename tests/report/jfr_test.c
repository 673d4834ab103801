#include "known_capture.h"
#include "made_capture.h"
#include "stacks.h"

#include <stdlib.h>
#include <string.h>

/* What one JDK's `jfr` prints of sigwalk.data. `version` is NULL for the one on PATH. */
static const char *jfr(const char *version, const char *command)
{
    const char *tool =
        version ? text_of("${XDG_CACHE_HOME:-$HOME/.cache}/sigwalk/jdk%s/bin/jfr", version) : "jfr";
    if (run("command -v %s", tool).status != 0)
        SKIP("there is no %s", tool);
    RUN_OK("sigwalk report -o out.jfr");
    return RUN_OK("TZ=UTC %s -J-XX:TieredStopAtLevel=1 -J-Dfile.encoding=UTF-8 "
                  "-J-Dstdout.encoding=UTF-8 %s out.jfr",
                  tool, command);
}

static int count_of(const char *text, const char *part)
{
    int count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static void check_samples(const void *version)
{
    write_known_capture((struct known_capture){.odd_text = "caf\xc3\xa9 \xf0\x9f\x94\xa5"});
    const char *summary = jfr(version, "summary");
    ASSERT_MSG(text_matches(summary, "jdk.ExecutionSample +100 "), "%s", summary);
    ASSERT_CONTAINS(summary, "Start: 2023-11-14 22:13:20");
    ASSERT_CONTAINS(summary, "Duration: 2 s");

    const char *events = jfr(version, "print");
    ASSERT_CONTAINS(events, "startTime = 22:13:20.010");
    ASSERT_CONTAINS(events, "startTime = 22:13:21.990");
    ASSERT_EQ(count_of(events, "sampledThread = \"main\""), 80);
    ASSERT_EQ(count_of(events, "sampledThread = \"caf\xc3\xa9 \xf0\x9f\x94\xa5\""), 20);
    ASSERT_EQ(count_of(events, "    java.util.HashMap.get(Object) line: 556\n"
                               "    App.parse(int) line: 20\n"
                               "    App.main(String[]) line: 10\n"),
              60);

    const char *json = jfr(version, "print --json --events jdk.ExecutionSample");
    ASSERT_EQ(count_of(json, "\"type\": \"Inlined\""), 60);
    ASSERT_EQ(count_of(json, "\"type\": \"C1 compiled\""), 20);
    ASSERT_EQ(count_of(json, "\"type\": \"JIT compiled\""), 60 + 3 * 15);
    ASSERT_EQ(count_of(json, "\"type\": \"Interpreted\""), 95);
    ASSERT_EQ(count_of(json, "\"truncated\": true"), 5);
    ASSERT_CONTAINS(json, "\"bytecodeIndex\": 7");
}

BEFORE_TESTS static void register_readers(void)
{
    test_register("jfr", "is_read_by_the_system_jdk", check_samples, NULL, __FILE__, __LINE__);
    test_register("jfr", "is_read_by_jdk_17", check_samples, "17", __FILE__, __LINE__);
    test_register("jfr", "is_read_by_jdk_25", check_samples, "25", __FILE__, __LINE__);
}

TEST(jfr, sleep_is_not_an_execution_sample)
{
    write_known_capture((struct known_capture){.with_wall_time = true});
    const char *events = jfr(NULL, "print");
    ASSERT_EQ(count_of(events, "jdk.ExecutionSample {"), 100);
    ASSERT_EQ(count_of(events, "profiler.WallClockSample {"), 150);
    ASSERT_EQ(count_of(events, "state = \"STATE_SLEEPING\""), 50);
}

/* async-profiler's converter adds up STATE_DEFAULT for --cpu, and the other states for --wall. */
TEST(jfr, has_what_other_readers_need)
{
    write_known_capture((struct known_capture){.with_wall_time = true});
    const char *events = jfr(NULL, "print");
    ASSERT_EQ(count_of(events, "state = \"STATE_DEFAULT\""), 100);
    ASSERT_EQ(count_of(events, "state = \"STATE_RUNNABLE\""), 100);
    ASSERT_MSG(text_matches(events, "name = \"wall\"\n +value = \"10000000\""), "%.999s", events);
    /* Each of these texts follows its length. */
    RUN_OK("for name in '\\x05short' '\\x05float' '\\x06Kernel'; do "
           "LC_ALL=C grep -qaP \"$name\" out.jfr || exit; done");
}

TEST(jfr, native_frames_are_named_by_their_file)
{
    RUN_OK("sigwalk record -i 4ms -- $BUILD/tests/bin/inlined_host");
    const char *events = jfr(NULL, "print --events jdk.ExecutionSample");
    ASSERT_EQ(count_of(events, "jdk.ExecutionSample {"),
              json_integer(RUN_OK("sigwalk stats --json"), "samples"));
    ASSERT_MSG(text_matches(events, "inlined_host.inner\\(\\) line: \\d+\n +inlined_host.outer\\("),
               "%.2000s", events);
}

TEST(jfr, can_go_down_a_pipe)
{
    write_known_capture((struct known_capture){0});
    RUN_OK("sigwalk report -o out.jfr && sigwalk report -f jfr | cmp - out.jfr");
}

TEST(jfr, methods_of_other_runtimes_are_native)
{
    struct made *made = made_open("sigwalk.data", 7, "/bin/server", 0);
    made->runtime = "tiny_vm";
    made_sample(made, made_stack(made, "script.main script.work"), 0, 10 * MS);
    made_close(made);
    const char *json = jfr(NULL, "print --json --events jdk.ExecutionSample");
    ASSERT_EQ(count_of(json, "\"type\": \"Native\""), 2);
    ASSERT_LACKS(json, "Interpreted");
}
