/* version2.data is a C program that spins in its first and last of 66 threads, so it has short
 * samples of every kind. Every later release must read it the same. Never make it again. */
#include "stacks.h"

#define CAPTURE "$SOURCE/tests/capture/version2.data"

TEST(version2, still_reads_the_same)
{
    const char *stacks = RUN_OK("sigwalk report " CAPTURE " -f collapsed");
    ASSERT_CONTAINS(stacks,
                    "\n_start;__libc_start_main;__libc_start_call_main;main;spin 35203000\n");
    ASSERT_CONTAINS(stacks, "\nclone3;start_thread;worker;spin 32447000\n");
    ASSERT_CONTAINS(stacks, "\nbrief;[unsampled] 959094\n");
    ASSERT_STREQ(RUN_OK("sigwalk stats " CAPTURE " --json 2>&1 | head -13 | tr -d ' \\n\"'"),
                 "{samples:18,complete:18,guessed:0,dropped:0,cpu_ns:85701000,"
                 "unsampled_ns:10445000,off_cpu_ns:0,duration_ns:83894000,threads:66,"
                 "processes:1,frames:83,walk_ns:350053,");
}
