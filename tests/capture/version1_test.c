/* version1.data joins two recordings by sigwalk 0.1.0: wall time of a C program that forks, and
 * CPU time of a JVM. Every later release must read it the same. Never make it again. */
#include "stacks.h"

#define CAPTURE "$SOURCE/tests/capture/version1.data"

TEST(version1, still_reads_the_same)
{
    const char *stacks = RUN_OK("sigwalk report " CAPTURE " -f collapsed --kinds");
    ASSERT_CONTAINS(stacks, "_start;__libc_start_main;__libc_start_call_main;main;spin;step_[i] "
                            "3070678\n");
    ASSERT_CONTAINS(stacks, ";main;usleep;nanosleep;clock_nanosleep;[off-cpu] 88762323\n");
    ASSERT_CONTAINS(stacks, ";call_stub;Demo.main_[0];Demo.spin_[0] 174072604\n");
    ASSERT_CONTAINS(RUN_OK("sigwalk report " CAPTURE " --by line"), "/src/demo.c:5");
    ASSERT_STREQ(RUN_OK("sigwalk stats " CAPTURE " --json 2>&1 | head -13 | tr -d ' \\n\"'"),
                 "{samples:16,complete:16,guessed:0,dropped:0,cpu_ns:233804108,"
                 "unsampled_ns:32402632,off_cpu_ns:100495045,duration_ns:4106205494,threads:13,"
                 "processes:3,frames:149,walk_ns:1223769,");
}
