#include "made_capture.h"
#include "stacks.h"

#include <stdlib.h>
#include <string.h>

static const char *collapsed(const char *flags)
{
    return RUN_OK("sigwalk report -f collapsed %s", flags);
}

static void make_calls(void)
{
    struct made *made = made_open("sigwalk.data", 10, "app", 0);
    made_sample(made, made_stack(made, "main parse lex alloc"), 0, 1);
    made_sample(made, made_stack(made, "main parse eval parse lex"), 0, 2);
    made_sample(made, made_stack(made, "main eval"), 0, 4);
    made_sample(made, made_stack(made, "gc"), 0, 8);
    uint32_t cut = made_truncation(made, "no_cfi");
    made_sample(made, made_method(made, cut, "lex", SIGWALK_FRAME_INTERPRETED, 0, 1), 0, 16);
    made_context(made, SIGWALK_SAMPLE_UNSAMPLED, 10, "main", NULL);
    made_sample(made, made_stack(made, "main"), 0, 32);
    made_close(made);
}

TEST(shaping, hide_gives_a_frames_weight_to_its_caller)
{
    make_calls();
    ASSERT_STREQ(collapsed("--hide '^(lex|alloc)$' --hide eval"),
                 "[truncated:no_cfi];[hidden] 16\ngc 8\nmain 4\nmain;[unsampled] 32\n"
                 "main;parse 1\nmain;parse;parse 2\n");
    ASSERT_CONTAINS(run("sigwalk report --hide lexx").err, "no frame matches 'lexx'");
    ASSERT_CONTAINS(run("sigwalk report --hide '('").err, "not a regular expression");
}

TEST(shaping, show_keeps_the_matches_and_the_markers)
{
    make_calls();
    ASSERT_STREQ(collapsed("--show parse --show lex"),
                 "[hidden] 12\n[truncated:no_cfi];lex 16\n[unsampled] 32\nparse;lex 1\n"
                 "parse;parse;lex 2\n");
}

TEST(shaping, focus_roots_stacks_at_the_outermost_match)
{
    make_calls();
    ASSERT_STREQ(collapsed("--focus parse"), "parse;eval;parse;lex 2\nparse;lex;alloc 1\n");
    ASSERT_STREQ(collapsed("--focus parse --hide parse -X alloc"), "eval;lex 2\n");
    ASSERT_CONTAINS(RUN_OK("sigwalk report --focus lex"), "33.33% truncated");
    ASSERT_CONTAINS(run("sigwalk report --focus nothing").err, "no samples pass");
}

TEST(shaping, reaches_into_a_native_address_with_inlined_frames)
{
    RUN_OK("printf '#define IN static inline __attribute__((always_inline))\\n"
           "IN void inner(void) { __asm__ volatile(\".globl spot; spot: nop\"); }\\n"
           "IN void middle(void) { inner(); }\\nvoid outer(void) { middle(); }\\n' >f.c;"
           "gcc -g -shared -o lib.so f.c");
    struct made *made = made_open("sigwalk.data", 10, "app", 0);
    made_sample(made,
                made_native(made, 0, made_module(made, "lib.so"), address_of("lib.so", "spot"),
                            SIGWALK_FRAME_INTERRUPTED),
                0, 1);
    made_close(made);
    ASSERT_STREQ(collapsed(""), "outer;middle;inner 1\n");
    ASSERT_STREQ(collapsed("--no-inline"), "outer 1\n");
    ASSERT_STREQ(collapsed("--hide middle"), "outer;inner 1\n");
    ASSERT_STREQ(collapsed("--focus middle"), "middle;inner 1\n");
    ASSERT_CONTAINS(RUN_OK("sigwalk report --no-inline --by line"), "f.c:4  (outer)");
}

TEST(shaping, language_goes_by_the_runtime_and_keeps_an_events_class)
{
    static const char *const runtimes[][3] = {{"HotSpot", "java", "J.j"},
                                              {"CPython", "Python", "p (Made.java)"},
                                              {"Go", "go", "g"},
                                              {"js", "javascript", "s"}};
    struct made *made = made_open("sigwalk.data", 10, "app", 0);
    uint32_t node = made_native(made, 0, 0, 64, 0);
    for (size_t i = 0; i < 4; i++) {
        made->runtime = runtimes[i][0];
        node = made_method(made, node, strtok(text_of("%s", runtimes[i][2]), " "),
                           SIGWALK_FRAME_OPTIMIZED, 0, 1);
    }
    made->runtime = "HotSpot";
    made_sample(made, made_method(made, node, "itable", SIGWALK_FRAME_STUB, -1, 0), 0, 1);
    made_metric(made, "alloc", "bytes", 1);
    made_sample(made, made_method(made, node, "long[]", SIGWALK_FRAME_STUB, -1, 0), 0, 2);
    made_close(made);
    for (size_t i = 0; i < 4; i++)
        ASSERT_STREQ(collapsed(text_of("--language %s", runtimes[i][1])),
                     text_of("%s 1\n", runtimes[i][2]));
    ASSERT_STREQ(collapsed("--language native,go"), "[unknown];g 1\n");
    ASSERT_STREQ(collapsed("--language java --value alloc"), "J.j;long[] 2\n");
    ASSERT_CONTAINS(run("sigwalk report --language jav").err, "did you mean 'java'");
}

TEST(shaping, language_is_told_from_other_tools_names)
{
    RUN_OK("echo 'start;a/B.c_[j];a/B.d_[i];a/B.e;run (app.py:12);JS:*f;memcpy_[i] 1' >in");
    ASSERT_STREQ(collapsed("in --language java"), "a/B.c;a/B.d;a/B.e 1\n");
    ASSERT_STREQ(collapsed("in --language python"), "run (app.py:12) 1\n");
    ASSERT_STREQ(collapsed("in --language js"), "JS:*f 1\n");
    ASSERT_STREQ(collapsed("in --language native"), "start;memcpy 1\n");
    ASSERT_CONTAINS(run("sigwalk report in --language go").err, "has no go frames");
}

static void add_thread(uint32_t pid, const char *program, const char *thread, const char *route)
{
    struct made *made = made_open("sigwalk.data", pid, program, 0);
    made_context(made, SIGWALK_SAMPLE_TAKEN, pid, thread,
                 (const char *[]){"id", thread, route ? "route" : NULL, route, NULL});
    made_sample(made, made_stack(made, "f"), 0, pid);
    made_close(made);
}

TEST(shaping, groups_by_program_pool_and_label)
{
    add_thread(1, "/usr/bin/cc1", "G1 Conc#9", "/a");
    add_thread(2, "cc1", "G1 Conc#10", "/b");
    add_thread(4, "as", "x264", "/a");
    add_thread(8, "as", "G1 Conc", NULL);
    ASSERT_STREQ(collapsed("--by program"), "as;f 12\ncc1;f 3\n");
    ASSERT_STREQ(collapsed("--by pool"), "G1 Conc;f 8\nG1 Conc#*;f 3\nx264;f 4\n");
    ASSERT_STREQ(collapsed("--by label:route"), "[no route];f 8\nroute=/a;f 5\nroute=/b;f 2\n");
    ASSERT_CONTAINS(RUN_OK("sigwalk report --by program"), "12 ns  as  (2 processes)\n");
    ASSERT_CONTAINS(RUN_OK("sigwalk report --by pool"), "3 ns  G1 Conc#*  (2 threads)\n");
    ASSERT_CONTAINS(RUN_OK("sigwalk report --by label:route"), "5 ns  route=/a\n");
    ASSERT_CONTAINS(RUN_OK("sigwalk diff sigwalk.data sigwalk.data --by pool"), "G* Conc#*\n");
    ASSERT_CONTAINS(run("sigwalk report --by label:rout").err, "no sample has the label 'rout'");
    ASSERT_CONTAINS(run("sigwalk report --by label").err, "needs the label's key");
}

TEST(shaping, comes_before_every_format)
{
    struct made *made = made_open("sigwalk.data", 10, "app", 0);
    made_sample(made, made_stack(made, "visible secret"), 0, MS);
    made_close(made);
    static const char *const formats[] = {"text", "tree", "html", "pprof"};
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        ASSERT_STREQ(RUN_OK("sigwalk report -f %s --hide 'sec.et' | gzip -dcf |"
                            "grep -aoE 'sec[r]et' | sort -u; true",
                            formats[i]),
                     "");
}
