#include "made_capture.h"
#include "profile/profile.h"
#include "stacks.h"

#include <string.h>

static const char *collapsed(const char *flags)
{
    return RUN_OK("sigwalk report -f collapsed %s", flags);
}

/* Each stack has its own power of two, and starts that many seconds in. */
static void make_server(void)
{
    struct made *made = made_open("sigwalk.data", 10, "/bin/server", 0);
    made_sample(made, made_stack(made, "main accept"), 1000000, 1);
    made_context(made, 0, 11, "worker-1", (const char *[]){"route", "/a", "user", "x", NULL});
    made_sample(made, made_stack(made, "work parse"), 2000000, 2);
    made_context(made, 0, 12, "worker-2", (const char *[]){"route", "/b", NULL});
    made_sample(made, made_stack(made, "work send"), 4000000, 4);
    made_close(made);
    made = made_open("sigwalk.data", 20, "helper", 0);
    made_sample(made, made_stack(made, "main parse"), 8000000, 8);
    made_close(made);
}

TEST(filters, keep_what_they_name)
{
    static const struct {
        const char *flags;
        int weight;
    } cases[] = {
        {"", 15},
        {"--thread 11", 2},
        {"--thread 'worker*'", 6},
        {"-t worker-2 -t main", 13},
        {"--process helper", 8},
        {"--process 10", 7},
        {"--label route", 6},
        {"--label route=/a", 2},
        {"--label route=/a --label route=/b", 6},
        {"--label 'route=/*' --label user=x", 2},
        {"--label rout", 0},
        {"--from 2s", 14},
        {"--from 0s --to 4s", 3},
        {"--from 1500ms --to '4.5 s'", 6},
        {"--include parse", 10},
        {"-I '^work$' -I parse", 2},
        {"--exclude 'accept|send'", 10},
        {"-I main -X parse -p server", 1},
    };
    make_server();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        int64_t weight = json_integer(RUN_OK("sigwalk stats --json %s", cases[i].flags), "cpu_ns");
        ASSERT_MSG(weight == cases[i].weight, "%s gave %d", cases[i].flags, (int)weight);
    }
    ASSERT_CONTAINS(run("sigwalk report -t nobody").err, "no samples pass the filters");
}

TEST(load, merges_files_pipes_and_joined_captures)
{
    make_server();
    const char *doubled = "main;accept 2\nmain;parse 16\nwork;parse 4\nwork;send 8\n";
    ASSERT_STREQ(collapsed("sigwalk.data sigwalk.data"), doubled);
    ASSERT_STREQ(collapsed("<(cat sigwalk.data sigwalk.data)"), doubled);
    ASSERT_STREQ(collapsed("--nanoseconds - <sigwalk.data <(sigwalk report -f collapsed)"),
                 doubled);
    ASSERT_CONTAINS(run("sigwalk report sigwalk.data <(echo a 1)").err, "leaves out count");
}

TEST(groups, become_the_root_frame)
{
    struct made *made = made_open("sigwalk.data", 10, "/bin/server", 0);
    uint32_t node = made_stack(made, "main work");
    made_context(made, 0, 11, "left", (const char *[]){NULL});
    made_sample(made, node, 0, 1);
    made_context(made, 0, 12, "right", (const char *[]){NULL});
    made_sample(made, node, 0, 2);
    made_close(made);
    ASSERT_STREQ(collapsed("--by thread"), "left (11);main;work 1\nright (12);main;work 2\n");
    ASSERT_STREQ(collapsed("--by process"), "server (10);main;work 3\n");
    ASSERT_STREQ(collapsed("--by module"), "[methods];main;work 3\n");
    ASSERT_STREQ(RUN_OK("sigwalk diff -f collapsed --by thread sigwalk.data sigwalk.data"),
                 "left;main;work 1 1\nright;main;work 2 2\n");
    ASSERT_TRUE(text_matches(RUN_OK("sigwalk report -f tree --by thread"),
                             "66.67%.* right \\(12\\)\n *66.67%.*  main"));
    ASSERT_CONTAINS(RUN_OK("sigwalk report -f html --by process"), "\"server (10)\"");
}

static void sum_times(const struct timed_sample *sample, void *sum)
{
    *(uint64_t *)sum += sample->time_ns - MADE_START_NS;
}

TEST(load, the_timeline_and_the_replay_follow_the_filters)
{
    make_server();
    struct profile_request request = {.detail = DETAIL_TIMELINE,
                                      .matching = (const char *[]){"parse", NULL}};
    struct profile *profile = profile_load(
        (const char *[]){text_of("%s/sigwalk.data", scratch_dir()), NULL}, &request, NULL);
    ASSERT_EQ(profile->duration_ns, 8000 * MS);
    ASSERT_EQ(profile->slices->len, 2);
    for (size_t i = 0; i < profile->slices->len; i++) {
        const struct slice *slice = &g_array_index(profile->slices, struct slice, i);
        uint64_t seconds = tally_at(profile, slice->tally)->amount.weight;
        /* The last slice holds its own end too. */
        ASSERT_EQ(slice->index, seconds * 1000 * MS / profile->slice_ns - (seconds == 8));
    }
    ASSERT_EQ(profile->slice_count * profile->slice_ns, profile->duration_ns);
    uint64_t sum = 0;
    profile_each_sample(profile, sum_times, &sum);
    ASSERT_EQ(sum, 10000 * MS);
    profile_free(profile);
}

TEST(load, start_up_time_counts_once_across_exec)
{
    struct made *first = made_open("sigwalk.data", 10, "sh", 3);
    made_sample(first, made_stack(first, "shell"), 0, 100);
    made_numbers(first, RECORD_END, (uint64_t[]){5, 103}, 2);
    made_close(first);
    made_close(made_open("sigwalk.data", 10, "ls", 110));
    made_close(made_open("sigwalk.data", 10, "after_a_stream_with_no_end", 500));
    ASSERT_STREQ(collapsed(""), "[unsampled] 10\nshell 100\n");
}

TEST(load, a_new_dictionary_forgets_the_old)
{
    struct made *made = made_open("sigwalk.data", 10, "host", 0);
    uint32_t node = made_stack(made, "old");
    made_sample(made, node, 0, 1);
    made_flush(made);
    made->dictionary++;
    made_sample(made, node, 0, 2);
    made_close(made);
    ASSERT_STREQ(collapsed(""), "[truncated:damaged] 2\nold 1\n");
}

TEST(load, hidden_classes_have_the_same_name_in_every_run)
{
    struct made *made = made_open("sigwalk.data", 10, "java", 0);
    made_sample(made, made_stack(made, "A$$Lambda/0x00007f2c.run Form$MH/0x08.invoke"), 0, 1);
    made_sample(made, made_stack(made, "A$$Lambda$57/123456.run Form$MH/98765.invoke"), 0, 2);
    made_sample(made, made_stack(made, "lib/2d_shapes.draw"), 0, 4);
    made_close(made);
    ASSERT_STREQ(collapsed(""), "A$$Lambda.run;Form$MH.invoke 3\nlib/2d_shapes.draw 4\n");
}

TEST(values, wall_time_tells_on_and_off_the_cpu_apart)
{
    struct made *made = made_open("sigwalk.data", 10, "host", 0);
    uint32_t node = made_stack(made, "main poll");
    made_sample(made, node, 0, 10 * MS);
    made_metric(made, "off-cpu", "nanoseconds", 10 * MS);
    made_sample(made, node, 0, 30 * MS);
    made_close(made);
    ASSERT_STREQ(collapsed(""), "main;poll 10000000\nmain;poll;[off-cpu] 30000000\n");
    ASSERT_STREQ(collapsed("--value cpu"), "main;poll 10000000\n");
    ASSERT_STREQ(collapsed("--value off-cpu"), "main;poll 30000000\n");
    ASSERT_STREQ(collapsed("--value samples"), "main;poll 2\n");
    ASSERT_TRUE(text_matches(RUN_OK("sigwalk report"), "40.0 ms +10.0 ms +30.0 ms +poll"));
    ASSERT_CONTAINS(run("sigwalk report --value calls").err, "it has wall, cpu, off-cpu, samples");
}

TEST(values, a_trace_shows_its_cost_unless_calls_are_asked_for)
{
    RUN_OK("echo 'void f(void) {} void g(void) {}' | gcc -shared -o lib.so -x c -");
    struct made *made = made_open("sigwalk.data", 10, "host", 0);
    uint64_t module = made_module(made, "lib.so");
    uint64_t f = address_of("lib.so", "f"), g = address_of("lib.so", "g");
    uint32_t node = made_native(made, 0, module, f, SIGWALK_FRAME_INTERRUPTED);
    made_metric(made, "calls", "count", 0);
    made_sample(made, node, 0, 3);
    made_metric(made, "instructions", "count", 0);
    made_sample(made, node, 0, 1234);
    made_numbers(made, RECORD_BRANCHES, (uint64_t[]){10, 1, 0x10, module, f, 0x10, module, g}, 8);
    made_close(made);
    ASSERT_STREQ(collapsed("--value instructions"), "f 1234\n");
    ASSERT_STREQ(collapsed("--value calls"), "f 3\n");
    ASSERT_CONTAINS(RUN_OK("sigwalk report --value instructions"), "1,234 instructions, 1 thread");
    ASSERT_TRUE(text_matches(RUN_OK("sigwalk report -f branches"),
                             "^10  f \\(lib.so\\+0x\\w+\\) -> g \\(lib.so\\+0x\\w+\\)\n$"));
}

TEST(collapsed_input, reads_the_same_however_it_was_saved)
{
    static const char *const savers[] = {
        "cat",
        "sed 's/$/\\r/'",
        "tr '\\n' '\\r'",
        "sed '1s/^/\\xef\\xbb\\xbf/'",
        "iconv -f UTF-8 -t UTF-16",
        "{ printf '\\xfe\\xff'; iconv -f UTF-8 -t UTF-16BE; }",
        "sed 's/^/\\n  /; s/$/ \\t/'",
        "sed 's/ \\([0-9]*\\)$/\\t\\1.0/'",
        "sed '1i # made by hand'",
        "sed '1i # duration: 90000'",
        "sed '$a #samples 17'",
        "sed '1i # main;old 3'",
        "head -c -1",
    };
    const char *text = "main;caf\xc3\xa9 5\nmain;operator new(unsigned long);a_[j] 12\n";
    write_file("clean", text, strlen(text));
    for (size_t i = 0; i < G_N_ELEMENTS(savers); i++)
        ASSERT_STREQ(RUN_OK("%s <clean | sigwalk report - -f collapsed --kinds", savers[i]), text);
}

TEST(collapsed_input, keeps_the_total_of_whatever_is_not_ambiguous)
{
    static const char *const cases[][3] = {
        {"a 30.5\\nb 11.5\\n", "a 31\nb 11\n", "rounded"},
        {"a 0.25\\nb 9.125\\nc 0.625\\n", "b 9\nc 1\n", "rounded"},
        {"a 1.5e+03\\nb 2E1\\n", "a 1500\nb 20\n", NULL},
        {"a 9007199254740993\\n", "a 9007199254740993\n", NULL},
        {"a;worker 1 20\\nb 3\\n", "a;worker 1 20\nb 3\n", NULL},
        {"a;worker 1; 20\\n", "a;worker 1 20\n", NULL},
        {"#<Class:A>;new 4\\n", "#<Class:A>;new 4\n", "line 1 was read as a stack"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct outcome outcome = run("printf '%s' | sigwalk report - -f collapsed", cases[i][0]);
        ASSERT_STREQ(outcome.out, cases[i][1]);
        ASSERT_EQ(count_lines(outcome.err), cases[i][2] != NULL);
        ASSERT_CONTAINS(outcome.err, cases[i][2] ? cases[i][2] : "");
    }
}

TEST(collapsed_input, utf16_with_no_whole_character_is_refused)
{
    static const char *const cases[][2] = {{"\\xff\\xfe", "is empty"},
                                           {"\\xfe\\xff#", "middle of a character"},
                                           {"\\xff\\xfe\\x00\\xd8", "middle of a character"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct outcome outcome = run("printf '%s' >file; sigwalk report file", cases[i][0]);
        ASSERT_EQ(outcome.status, 1);
        ASSERT_CONTAINS(outcome.err, cases[i][1]);
    }
}

TEST(collapsed_input, a_bad_line_is_named)
{
    static const char *const cases[][2] = {
        {"a 1\\nb;c\\n", "line 2 is 'b;c', and it does not end with a count"},
        {"a 1\\nb 1,234\\n", "line 2 is 'b 1,234', and its count is not a number in plain"},
        {"a 1\\nb 1.000\\n", "line 2 has a point before its last three digits"},
        {"a 1\\nb -5\\n", "its count is negative"},
        {"a 1\\nb 0x10\\n", "its count is not a number in plain"},
        {"a 0.01\\nb 0.2\\n", "mostly below 1"},
        {"a;b 20 30\\na;c 15 0\\n", "two weights on each line"},
        {"a 9e18\\nb 9e18\\n", "sum is too large"},
        {"a 99999999999999999999\\n", "too large"},
        {"<html>\\n", "is not a sigwalk capture, nor collapsed stacks"},
        {"\\n\\n", "is empty"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct outcome outcome = run("printf '%s' | sigwalk report -", cases[i][0]);
        ASSERT_EQ(outcome.status, 1);
        ASSERT_CONTAINS(outcome.err, cases[i][1]);
    }
}
