#include "stacks.h"

#include <stdlib.h>

#define HOST "$BUILD/tests/bin/traced_host"

/* Traces a scenario, which must print what it prints bare. Gives what was said on stderr. */
static const char *trace(const char *flags, const char *scenario)
{
    struct outcome traced = run("sigwalk trace %s -- " HOST " %s", flags, scenario);
    struct outcome bare = run(HOST " %s", scenario);
    ASSERT_MSG(traced.status == bare.status, "status %d: %s", traced.status, traced.err);
    ASSERT_STREQ(traced.out, bare.out);
    return traced.err;
}

static const char *counts(const char *value)
{
    return RUN_OK("sigwalk report -f collapsed --value %s | LC_ALL=C sort", value);
}

TEST(counts, equal_those_of_known_assembly)
{
    trace("--root known_loop", "known");
    ASSERT_STREQ(counts("instructions"), "known_loop 102\n"
                                         "known_loop;known_leaf 60\n"
                                         "known_loop;known_tail 3\n"
                                         "known_loop;known_tail;known_leaf 6\n");
    ASSERT_STREQ(counts("calls"), "known_loop 3\n"
                                  "known_loop;known_leaf 30\n"
                                  "known_loop;known_tail 3\n"
                                  "known_loop;known_tail;known_leaf 3\n");
}

TEST(counts, take_a_repeated_instruction_once)
{
    trace("--root known_repeat", "known");
    ASSERT_STREQ(counts("instructions"), "known_repeat 9\n");
}

TEST(counts, include_the_instruction_after_a_system_call)
{
    trace("--root known_system_call", "known");
    ASSERT_STREQ(counts("instructions"), "known_system_call 3\n");
}

TEST(counts, follow_a_root_that_starts_with_a_jump)
{
    trace("--root known_tail", "known");
    ASSERT_STREQ(counts("instructions"), "known_tail 3\nknown_tail;known_leaf 6\n");
}

TEST(counts, follow_recursion)
{
    trace("--root known_recursion", "known");
    ASSERT_STREQ(RUN_OK("sigwalk report -f collapsed --value instructions | LC_ALL=C sort | "
                        "awk -F '[; ]' '{ printf \"%%d:%%d \", NF - 1, $NF }'"),
                 "1:5 2:5 3:5 4:5 5:3 ");
}

TEST(counts, cover_every_thread_even_with_signals_blocked)
{
    trace("--root known_loop", "threads");
    ASSERT_CONTAINS(counts("calls"), "known_loop 80\nknown_loop;known_leaf 800\n");
}

TEST(counts, are_within_one_percent_of_callgrind)
{
    require_program("valgrind");
    /* Bound at once, and with the same string functions as on Valgrind's simulated CPU. */
    setenv("LD_BIND_NOW", "1", 1);
    setenv("GLIBC_TUNABLES", "glibc.cpu.hwcaps=-AVX512F,-AVX512VL,-RTM,-FSRM", 1);
    trace("--root sort_numbers", "sort");
    long ours = strtol(RUN_OK("sigwalk report -f collapsed --value instructions | "
                              "awk '{ sum += $NF } END { print sum }'"),
                       NULL, 10);
    long theirs = strtol(RUN_OK("valgrind -q --tool=callgrind --toggle-collect=sort_numbers "
                                "--callgrind-out-file=out " HOST " sort >/dev/null && "
                                "sed -n 's/^summary: //p' out"),
                         NULL, 10);
    ASSERT_GT(theirs, 5000);
    ASSERT_LE(labs(ours - theirs), theirs / 100);
}

TEST(counts, give_a_call_through_the_plt_to_its_function)
{
    trace("--root sort_numbers", "sort");
    ASSERT_TRUE(text_matches(counts("calls"), "(?m)^sort_numbers;qsort 1$"));
    ASSERT_LACKS(counts("calls"), "@plt");
}

TEST(branches, are_listed_in_order)
{
    trace("--root known_tail --calls 1 --branches", "known");
    ASSERT_TRUE(text_matches(RUN_OK("sigwalk report -f branches"),
                             "known_tail.*known_leaf.*\n.*known_leaf.*known_loop"));
}

TEST(limits, stop_after_so_many_calls)
{
    ASSERT_CONTAINS(trace("--root known_loop --calls 2", "known"), "limit of 2 --calls");
    ASSERT_CONTAINS(counts("calls"), "known_loop 2\nknown_loop;known_leaf 20\n");
}

TEST(limits, stop_at_the_budget)
{
    ASSERT_CONTAINS(trace("--root known_loop --budget 6", "known"), "--budget of 6 instructions");
    ASSERT_STREQ(counts("instructions"), "known_loop 4\nknown_loop;known_leaf 2\n");
}

TEST(host, keeps_its_signals_and_masks)
{
    trace("--root with_signals", "signals");
    ASSERT_CONTAINS(counts("calls"), "with_signals;known_leaf 1\n");
}

TEST(host, may_fork_spawn_and_make_threads)
{
    trace("--root with_children", "children");
    ASSERT_CONTAINS(counts("calls"), "with_children;known_leaf 1\n");
    ASSERT_LACKS(counts("calls"), "known_loop");
}

TEST(host, may_jump_out_of_the_root)
{
    ASSERT_CONTAINS(trace("--root jump_out", "jumps"), "counted in part");
    ASSERT_CONTAINS(counts("calls"), "jump_out 4\n");
    ASSERT_LACKS(counts("calls"), "printf");
}

TEST(host, may_throw_inside_and_out_of_the_root)
{
    trace("--root catch_inside", "throw");
    ASSERT_TRUE(text_matches(counts("calls"), "(?m)^catch_inside[^;]*;__cxa_begin_catch 1$"));
    trace("--root shop::escape", "throw");
    ASSERT_LACKS(counts("calls"), "__cxa_end_catch");
}

TEST(host, may_exit_inside_the_root)
{
    ASSERT_LACKS(trace("--root exit_inside", "exit"), "warning");
    ASSERT_CONTAINS(counts("calls"), "exit_inside;known_leaf 1\n");
}

TEST(root, may_be_in_a_library)
{
    trace("--root qsort", "sort");
    ASSERT_TRUE(text_matches(counts("calls"), "^qsort 1\n"));
    trace("--root $BUILD/tests/lib/libtraced_plugin.so:plugin_root",
          "plugin $BUILD/tests/lib/libtraced_plugin.so");
    ASSERT_STREQ(counts("calls"), "plugin_root 2\n");
}

TEST(root, may_be_the_end_of_a_name)
{
    trace("--root escape", "throw");
    ASSERT_TRUE(text_matches(counts("calls"), "^shop::escape 1\n"));
    trace("--root 'fail(int)'", "throw");
    ASSERT_TRUE(text_matches(counts("calls"), "^shop::fail 1\n"));
}

TEST(root, may_be_chosen_at_load_time)
{
    trace("--root strcmp", "known");
    ASSERT_TRUE(text_matches(counts("calls"), "^\\S+ 8\n$"));
}

TEST(root, may_be_a_function_that_the_tracer_uses)
{
    trace("--root libc.so:close", "known");
    /* From glibc 2.41 on, close() has callees of its own. */
    const char *calls = counts("calls");
    ASSERT_MSG(text_matches(calls, "\\Aclose 1\n(close;\\S+ 1\n)*\\z"), "%s", calls);
}

static void expect_refusal(const char *root, int status, const char *message)
{
    struct outcome outcome = run("sigwalk trace --root %s -- " HOST, root);
    ASSERT_EQ(outcome.status, status);
    ASSERT_MSG(text_matches(outcome.err, message), "%s", outcome.err);
}

TEST(root, is_explained_when_it_cannot_be_traced)
{
    expect_refusal("sort_numbrs", 2, "no function 'sort_numbrs'.*nearest are sort_numbers");
    expect_refusal("shop::fail", 2, "ambiguous.*\n.*:0x.*_ZN4shop4fail.*\n.*:0x.*_ZN4shop4fail");
    expect_refusal("missing.so:main", 2, "'missing.so', which does not exist");
    expect_refusal("never_runs", 1, "'never_runs' never ran");
}
