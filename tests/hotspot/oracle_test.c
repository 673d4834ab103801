/* Our frames against the truth: the VM's own trace, and a known series of calls. */
#include "java.h"

#include <stdio.h>
#include <unistd.h>

static const char *compare_traces(const char *flags, const char *program)
{
    struct outcome outcome = run("%s -agentpath:\"$BUILD/tests/lib/libtrace_oracle.so\" %s %s",
                                 java_command(), flags, program);
    printf("%s%s", outcome.out, outcome.err);
    ASSERT_EQ(outcome.status, 0);
    ASSERT_EQ(json_integer(outcome.out, "wrong"), 0);
    return outcome.out;
}

TEST(traces, equal_the_vm_s_in_every_tier)
{
    const char *counts = compare_traces("-Xbatch", "Traces 9000");
    ASSERT_EQ(json_integer(counts, "truncated"), 0);
    ASSERT_GT(json_integer(counts, "right"), 9000);
    ASSERT_GT(json_integer(counts, "interpreted"), 1000);
    ASSERT_GT(json_integer(counts, "c1"), 1000);
    ASSERT_GT(json_integer(counts, "c2"), 1000);
    ASSERT_GT(json_integer(counts, "inlined"), 1000);
}

TEST(traces, equal_the_vm_s_while_a_real_program_loads_classes)
{
    const char *counts = compare_traces("", jdk_version() > 8 ? "H2Queries 0.1" : "Loader 0.1");
    ASSERT_EQ(json_integer(counts, "truncated"), 0);
    ASSERT_GT(json_integer(counts, "right"), 100);
}

static void compare_virtual_traces(const char *flags)
{
    if (jdk_version() < 21)
        SKIP("virtual threads need JDK 21");
    const char *counts =
        compare_traces(text_of("-Xbatch -Xmx64m %s", flags), "Traces 5000 virtual");
    /* A walk can meet a collection that is moving the chunk. */
    ASSERT_GT(json_integer(counts, "right"), 4000);
}

TEST(traces, equal_the_vm_s_on_virtual_threads)
{
    compare_virtual_traces("-XX:+UseG1GC");
}

TEST(traces, equal_the_vm_s_on_virtual_threads_under_zgc)
{
    compare_virtual_traces(jdk_version() < 23 ? "-XX:+UseZGC -XX:+ZGenerational" : "-XX:+UseZGC");
}

TEST(traces, equal_the_vm_s_on_virtual_threads_with_compact_headers)
{
    if (jdk_version() < 25)
        SKIP("compact headers need JDK 25");
    compare_virtual_traces("-XX:+UseSerialGC -XX:+UseCompactObjectHeaders");
}

TEST(steps, every_instruction_shows_the_known_calls)
{
    if (access(BUILD_DIR "/tests/lib/libstep_oracle.so", R_OK) != 0)
        SKIP("this CPU has no trap flag");
    printf("%s", RUN_OK("\"$SOURCE/stress/jvm/oracle/steps.sh\" 1 brief %s", java_command()));
}
