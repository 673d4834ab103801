#include "made_capture.h"
#include "stacks.h"

static void make_capture_and_pprof(void)
{
    struct made *made = made_open("a.data", 10, "/bin/app", 0);
    made->runtime = "Go";
    uint32_t root = made_method(made, 0, "main.main", SIGWALK_FRAME_OPTIMIZED, 0, 1);
    made_sample(made, made_method(made, root, "main.f", SIGWALK_FRAME_INLINED, 0, 5), 0, 30 * MS);
    made_context(made, SIGWALK_SAMPLE_TAKEN, 11, "worker", (const char *[]){"route", "/a", NULL});
    made_sample(made, made_native(made, made_truncation(made, "no_cfi"), 0, 64, 0), 9, 10 * MS);
    made_metric(made, "off-cpu", "nanoseconds", 10 * MS);
    made_sample(made, root, 0, 70 * MS);
    made_metric(made, "nativemem", "bytes", 512);
    made_sample(made, root, 0, 4096);
    made_close(made);
    RUN_OK("sigwalk report a.data -o a.pb.gz && zcat a.pb.gz >a.pb");
}

TEST(pprof_input, gives_back_what_was_written)
{
    static const char *const views[] = {"",
                                        "--value cpu",
                                        "--value samples",
                                        "--value nativemem",
                                        "--by thread",
                                        "--by program",
                                        "--by label:route",
                                        "--by line",
                                        "--no-inline"};
    make_capture_and_pprof();
    for (size_t i = 0; i < sizeof views / sizeof *views; i++) {
        const char *expected = RUN_OK("sigwalk report a.data -f collapsed %s", views[i]);
        ASSERT_STREQ(RUN_OK("sigwalk report a.pb.gz -f collapsed %s", views[i]), expected);
        ASSERT_STREQ(RUN_OK("cat a.pb | sigwalk report - -f collapsed %s", views[i]), expected);
    }
    ASSERT_CONTAINS(RUN_OK("sigwalk stats a.pb.gz --json"), "\"no_cfi\": 1");
    RUN_OK("for f in html jfr pprof tree; do sigwalk report a.pb.gz -f $f >out || exit; done");
}

TEST(pprof_input, merges_and_diffs_with_a_capture)
{
    make_capture_and_pprof();
    ASSERT_STREQ(RUN_OK("sigwalk report a.data a.pb.gz -f collapsed --value cpu"),
                 "[truncated:no_cfi];[unknown] 20000000\nmain.main;main.f 60000000\n");
    ASSERT_STREQ(RUN_OK("sigwalk diff a.pb.gz a.data -f collapsed --value nativemem"),
                 "main.main 4096 4096\n");
}

TEST(pprof_input, has_the_totals_that_go_gives_its_own_heap_profile)
{
    require_program("go");
    RUN_OK("echo 'package main; import (\"os\"; \"runtime\"; \"runtime/pprof\"); var kept [][]byte;"
           "func grow() { kept = append(kept, make([]byte, 1<<24)) };"
           "func main() { grow(); runtime.GC(); pprof.WriteHeapProfile(os.Stdout) }' >m.go;"
           "go run m.go >heap.pb.gz");
    const char *total = RUN_OK("go tool pprof -top -unit=B -symbolize=none heap.pb.gz |"
                               "sed -n 's/.* of \\([0-9]*\\)B total/\\1/p'");
    ASSERT_STREQ(
        RUN_OK("sigwalk report heap.pb.gz -f collapsed | awk '{ n += $NF } END { print n }'"),
        total);
    ASSERT_CONTAINS(
        RUN_OK("sigwalk report heap.pb.gz -f collapsed --language go --value alloc_objects"),
        "main.main;main.grow 1\n");
}

TEST(pprof_input, that_is_bad_is_refused_with_the_cause)
{
    /* A type, the empty string, and then a sample. */
    const char *start = "printf '\\x0a\\x00\\x32\\x00";
    static const char *const samples[][2] = {
        {"\\x12\\x04\\x08\\x07\\x10\\x01", "a location that the file does not define"},
        {"\\x12\\x00", "does not have one value of each type"},
        {"\\x12\\x0b\\x10\\xff\\xff\\xff\\xff\\xff\\xff\\xff\\xff\\xff\\x01", "a negative value"}};
    for (size_t i = 0; i < sizeof samples / sizeof *samples; i++)
        ASSERT_CONTAINS(run("%s%s' | sigwalk report -", start, samples[i][0]).err, samples[i][1]);
    make_capture_and_pprof();
    ASSERT_CONTAINS(run("head -c 99 a.pb.gz | sigwalk report -").err, "damaged or cut short");
    ASSERT_CONTAINS(run("sigwalk report a.data a.pb.gz --from 1s").err, "a.pb.gz has no times");
}
