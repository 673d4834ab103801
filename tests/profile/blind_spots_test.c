#include "made_capture.h"
#include "stacks.h"

enum { SAMPLES = 100 };

/* What a report warns of, when this many of the samples are at `node`. */
static const char *warnings_of(struct made *made, uint32_t node, int percent)
{
    uint32_t named = made_stack(made, "main");
    for (int i = 0; i < SAMPLES; i++)
        made_sample(made, i < percent ? node : named, 0, MS);
    made_close(made);
    return RUN_OK("sigwalk report 2>&1 >/dev/null; mv sigwalk.data last.data");
}

static struct made *start(const char *program)
{
    return made_open("sigwalk.data", 0x7ffffff0, program, 0);
}

static const char *warnings_of_jit(const char *program, int percent)
{
    struct made *made = start(program);
    return warnings_of(made, made_native(made, 0, 0, 0x1000, SIGWALK_FRAME_INTERRUPTED), percent);
}

TEST(blind_spots, are_explained_above_5_percent)
{
    ASSERT_STREQ(warnings_of_jit("/usr/bin/node", 5), "");
    ASSERT_STREQ(warnings_of_jit("/usr/bin/node", 6),
                 "sigwalk: warning: 6% of the profile has no function names, all in code that a "
                 "JIT made: run node with --perf-basic-prof\n");
    ASSERT_CONTAINS(warnings_of_jit("vm", 50), "/tmp/perf-PID.map");
}

TEST(blind_spots, a_stripped_file_is_told_from_a_missing_one)
{
    RUN_OK("gcc -O2 -fPIC -shared -o lib.so $SOURCE/tests/profile/fixtures/library.c");
    uint64_t address = address_of("lib.so", "hidden");
    RUN_OK("strip lib.so");
    struct made *made = start("host");
    uint32_t node =
        made_native(made, 0, made_module(made, "lib.so"), address, SIGWALK_FRAME_INTERRUPTED);
    ASSERT_CONTAINS(warnings_of(made, node, 40), "lib.so, which is stripped: install its debug");
    ASSERT_CONTAINS(run("rm lib.so; sigwalk report last.data").err,
                    "lib.so, which is missing: set SIGWALK_SYSROOT");
}

TEST(blind_spots, cut_stacks_get_their_reason_and_place)
{
    RUN_OK("gcc -O2 -fPIC -shared -o lib.so $SOURCE/tests/profile/fixtures/library.c");
    struct made *made = start("host");
    uint32_t root = made_truncation(made, "no_cfi");
    uint32_t node = made_native(made, root, made_module(made, "lib.so"),
                                address_of("lib.so", "hidden"), SIGWALK_FRAME_INTERRUPTED);
    ASSERT_TRUE(text_matches(warnings_of(made, node, 30),
                             "30% .* cut, all by no_cfi in .*lib.so: .*-fasynchronous-unwind"));
}

TEST(blind_spots, record_and_stats_both_explain_them)
{
    RUN_OK("echo 'int main(void) { for (volatile int i = 0; i < 2e8; i++); }' |"
           "gcc -s -o spin -x c -");
    const char *explanation = "spin, which is stripped";
    ASSERT_CONTAINS(run("sigwalk record -i 4ms -- ./spin").err, explanation);
    ASSERT_CONTAINS(run("rm spin; sigwalk stats").err, explanation);
}
