#include "made_capture.h"
#include "stacks.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void make_capture(void)
{
    struct made *made = made_open("sigwalk.data", 10, "/bin/app", 0);
    uint32_t root = made_method(made, 0, "App.main", SIGWALK_FRAME_INTERPRETED, 0, 1);
    uint32_t outer = made_method(made, root, "App.walk", SIGWALK_FRAME_BASELINE, 4, 2);
    uint32_t inner = made_method(made, outer, "App.walk", SIGWALK_FRAME_OPTIMIZED, 4, 2);
    made_sample(made, made_method(made, inner, "App.leaf", SIGWALK_FRAME_INLINED, 0, 5), 0,
                50 * MS);
    made_sample(made, made_method(made, outer, "App.walk", SIGWALK_FRAME_OPTIMIZED, 9, 3), 0,
                20 * MS);
    made_context(made, SIGWALK_SAMPLE_TAKEN, 11, "worker", NULL);
    made_sample(made, made_native(made, made_truncation(made, "no_cfi"), 0, 64, 0), 0, 15 * MS);
    made_sample(made, made_native(made, root, 0, 64, SIGWALK_FRAME_GUESSED), 0, 8 * MS);
    made_context(made, SIGWALK_SAMPLE_UNSAMPLED, 11, "worker", NULL);
    made_sample(made, root, 0, 4 * MS);
    made_context(made, SIGWALK_SAMPLE_DROPPED, 11, "worker", NULL);
    made_sample(made, 0, 0, 3 * MS);
    made_numbers(made, RECORD_COUNTERS, (uint64_t[]){2, 900, 0, 0}, 4);
    made_close(made);
}

static const char *squeezed(const char *command)
{
    return RUN_OK("set -o pipefail; sigwalk %s | tr -s ' '", command);
}

TEST(report, a_table_counts_a_recursive_function_once)
{
    make_capture();
    ASSERT_STREQ(squeezed("report -n 3"),
                 "Command: /bin/app\n"
                 "Total: 100.0 ms of cpu time in 4 samples, 2 threads, 1 process; "
                 "25.00% truncated; 25.00% guessed; 2 dropped\n\n"
                 " Self Total Function\n"
                 " 50.00% 50.0 ms 50.00% 50.0 ms App.leaf [inlined]\n"
                 " 23.00% 23.0 ms 23.00% 23.0 ms [unknown]\n"
                 " 20.00% 20.0 ms 70.00% 70.0 ms App.walk [c1, c2]\n"
                 "(4 more rows; -n 0 shows all)\n");
    ASSERT_CONTAINS(squeezed("report --sort total"), "Function\n 0.00% 0 82.00% 82.0 ms App.main");
    ASSERT_CONTAINS(squeezed("report --kinds"), " 0.00% 0 70.00% 70.0 ms App.walk [c1]\n");
}

TEST(report, groups_by_module_thread_process_and_line)
{
    make_capture();
    ASSERT_CONTAINS(squeezed("report --by module"), " 70.00% 70.0 ms 82.00% 82.0 ms [methods]\n");
    ASSERT_CONTAINS(squeezed("report --by thread"),
                    " 70.00% 70.0 ms main (10) (app)\n 30.00% 30.0 ms worker (11) (app)\n");
    ASSERT_CONTAINS(squeezed("report --by process"), "100.00% 100.0 ms app (10)\n");
    ASSERT_CONTAINS(squeezed("report --by line"), " 20.00% 20.0 ms 20.00% 20.0 ms Made.java:3");
}

TEST(report, a_tree_has_the_heaviest_callee_first_with_its_tier)
{
    make_capture();
    ASSERT_STREQ(RUN_OK("sigwalk report -f tree --kinds --min 5%% | tail -n +5 | cut -c 41-"),
                 "App.main [interpreted]\n App.walk [c1]\n  App.walk [c2]\n   App.leaf [inlined]\n"
                 " [unknown] [guessed]\n[truncated:no_cfi]\n [unknown]\n");
}

TEST(report, a_tree_splits_a_method_by_tier_only_on_request)
{
    struct made *made = made_open("sigwalk.data", 10, "app", 0);
    made_sample(made, made_method(made, 0, "A.f", SIGWALK_FRAME_BASELINE, 0, 1), 0, 10 * MS);
    made_sample(made, made_method(made, 0, "A.f", SIGWALK_FRAME_OPTIMIZED, 0, 1), 0, 30 * MS);
    made_close(made);
    ASSERT_STREQ(squeezed("report -f tree | tail -n +5"),
                 "100.00% 40.0 ms 100.00% 40.0 ms A.f [c1, c2]\n");
    ASSERT_STREQ(squeezed("report -f tree -k | tail -n +5 | cut -c 41-"), "A.f [c2]\nA.f [c1]\n");
}

TEST(report, collapsed_stacks_carry_markers_and_kinds)
{
    make_capture();
    ASSERT_STREQ(RUN_OK("sigwalk report -f collapsed --kinds"),
                 "App.main_[0];App.walk_[1];App.walk_[j] 20000000\n"
                 "App.main_[0];App.walk_[1];App.walk_[j];App.leaf_[i] 50000000\n"
                 "App.main_[0];[unknown]_[?] 8000000\n"
                 "App.main_[0];[unsampled] 4000000\n"
                 "[dropped] 3000000\n"
                 "[truncated:no_cfi];[unknown] 15000000\n");
}

TEST(report, hostile_names_stay_text)
{
    struct made *made = made_open("sigwalk.data", 10, "\033[2Japp", 0);
    made_sample(made, made_stack(made, "a;b\n\033[31m\xff\xc2\x9b\"\xc3\xa9"), 0, 1);
    made_close(made);
    ASSERT_STREQ(RUN_OK("sigwalk report -f collapsed"),
                 "a:b\\x0a\\x1b[31m\\xff\\xc2\\x9b\"\xc3\xa9 1\n");
    ASSERT_LACKS(RUN_OK("sigwalk report; sigwalk report -f tree; sigwalk stats"), "\033");
}

TEST(report, the_deepest_stack_is_reported_whole)
{
    struct made *made = made_open("sigwalk.data", 10, "app", 0);
    uint32_t node = 0;
    for (int i = 0; i < CAPTURE_MAX_DEPTH; i++)
        node = made_native(made, node, 0, 64, 0);
    made_sample(made, node, 0, 1);
    made_close(made);
    ASSERT_STREQ(RUN_OK("sigwalk report -f collapsed | sigwalk report - -f tree | grep -c unknown"),
                 "65536\n");
}

TEST(report, the_suffix_picks_the_format_and_no_input_is_overwritten)
{
    make_capture();
    ASSERT_STREQ(RUN_OK("sigwalk report -o OUT.Folded && cat OUT.Folded"),
                 RUN_OK("sigwalk report -f collapsed"));
    ASSERT_CONTAINS(RUN_OK("sigwalk report -f text -o a.folded && cat a.folded"), "Command:");
    ASSERT_CONTAINS(run("sigwalk report -o a.svg").err, "no format goes by the suffix '.svg'");
    ASSERT_CONTAINS(run("sigwalk report -o sigwalk.data").err, "would overwrite");
    ASSERT_CONTAINS(run("sigwalk report OUT.Folded -o ./OUT.Folded").err, "would overwrite");
    ASSERT_CONTAINS(run("sigwalk report -o no/a.txt").err, "cannot write no/a.txt: No such file");
    struct outcome full = run("sigwalk report >/dev/full");
    ASSERT_EQ(full.status, 1);
    ASSERT_CONTAINS(full.err, "No space left");
}

TEST(report, a_slow_one_shows_progress_on_a_terminal_only)
{
    require_program("script");
    make_capture();
    /* More than a pipe holds, so that the wait starts only once the command is reading. */
    const char *slow =
        "{ head -c 2000000 /dev/zero; sleep 0.6; cat sigwalk.data; } | sigwalk report -";
    ASSERT_CONTAINS(RUN_OK("script -qec '%s' /dev/null", slow), "\rsigwalk: reading 100%");
    ASSERT_LACKS(run("%s", slow).err, "reading");
}

TEST(stats, every_sample_is_complete_guessed_or_truncated)
{
    make_capture();
    ASSERT_CONTAINS(RUN_OK("sigwalk stats --json | tr -d ' \\n'"),
                    "{\"samples\":4,\"complete\":2,\"guessed\":1,\"dropped\":2,"
                    "\"cpu_ns\":100000000,\"unsampled_ns\":4000000,\"off_cpu_ns\":0,"
                    "\"duration_ns\":0,\"threads\":2,\"processes\":1,\"frames\":10,"
                    "\"walk_ns\":900,\"reentries\":0,\"backoffs\":0,\"truncated\":{\"no_cfi\":1},");
    ASSERT_CONTAINS(squeezed("stats"), " truncated 1 25.00%\n no_cfi 1 25.00%\n");
}

TEST(diff, marks_changes_within_sampling_noise)
{
    RUN_OK("printf 'm;same 1000\\nm;slow 100\\nm;gone 50\\n' >a;"
           "printf 'm;same 1030\\nm;slow 400\\nm;rare 2\\n' >b");
    ASSERT_CONTAINS(squeezed("diff a b"), "Name\n"
                                          " 100 400 +300 100 400 +300 slow\n"
                                          " 50 0 -50 50 0 -50 gone\n"
                                          " 0 0 0 1,150 1,432 +282 m\n"
                                          " 1,000 1,030 +30 (noise) 1,000 1,030 +30 (noise) same\n"
                                          " 0 2 +2 (noise) 0 2 +2 (noise) rare\n");
    ASSERT_STREQ(RUN_OK("sigwalk diff a b -f collapsed"),
                 "m;gone 50 0\nm;rare 0 2\nm;same 1000 1030\nm;slow 100 400\n");

    RUN_OK("sed -i 's/$/0000000/' a b");
    const char *of_nanoseconds = squeezed("diff a b --nanoseconds");
    ASSERT_CONTAINS(of_nanoseconds, "+300.0 ms (noise) same\n");
    ASSERT_CONTAINS(of_nanoseconds, "+3.00 s slow\n");
}

TEST(diff, compares_shares_on_request)
{
    RUN_OK("printf 'x 1000\\ny 3000\\n' >a; printf 'x 5010\\ny 14990\\n' >b");
    ASSERT_LACKS(RUN_OK("sigwalk diff a b"), "noise");
    ASSERT_CONTAINS(squeezed("diff a b --normalize"), "25.00% 25.05% +0.05% (noise) x\n");
}

TEST(annotate, shows_a_method_by_line_and_bytecode_index)
{
    make_capture();
    RUN_OK("mkdir src; printf 'one\\n\\twalk();\\nthree\\n' >src/Made.java; touch -d 2001-01-01 "
           "src/*");
    const char *listing = squeezed("annotate walk --source src");
    ASSERT_CONTAINS(listing, "Made.java\n Self Total Line\n 1 one\n 70.00% 70.0 ms 2 walk();\n"
                             " 20.00% 20.0 ms 20.00% 20.0 ms 3 three\n");
    ASSERT_CONTAINS(listing, " 70.00% 70.0 ms 4 line 2 [c1, c2]\n"
                             " 20.00% 20.0 ms 20.00% 20.0 ms 9 line 3 [c2]\n");
    ASSERT_CONTAINS(run("sigwalk annotate App.wlak").err, "the nearest are App.walk");
}

TEST(annotate, shows_native_code_by_line_and_instruction)
{
    RUN_OK("printf 'static void g(void) {}\\nvoid f(void)\\n{\\n  g();\\n}\\n' >f.c;"
           "gcc -g -shared -o lib.so f.c");
    uint64_t after_call =
        strtoull(RUN_OK("objdump -d lib.so | grep -A1 'call.*<g>' | tail -1"), NULL, 16);
    struct made *made = made_open("sigwalk.data", 10, "app", 0);
    uint32_t module = made_module(made, "lib.so"),
             call = made_native(made, 0, module, after_call, 0);
    made_sample(made, made_native(made, call, module, address_of("lib.so", "g"), 1), 0, 30 * MS);
    made_sample(made, made_native(made, 0, module, address_of("lib.so", "f"), 1), 0, 10 * MS);
    made_close(made);

    const char *listing = squeezed("annotate f");
    ASSERT_CONTAINS(listing, " 25.00% 10.0 ms 25.00% 10.0 ms 3 {\n 75.00% 30.0 ms 4 g();\n");
    ASSERT_TRUE(text_matches(listing, "\n 75.00% 30.0 ms \\w+ callq? 0x\\w+ <g> f.c:4\n"));
    ASSERT_CONTAINS(listing, text_of("25.00%% 10.0 ms %" PRIx64 " ", address_of("lib.so", "f")));
    ASSERT_STREQ(squeezed("annotate sigwalk.data f"), listing);
}

/* Assembles f() and lists it, with a sample at its start. */
static const char *listing_of(const char *body)
{
    write_file("f.s", body, strlen(body));
    RUN_OK(
        "{ echo '.globl f; .type f,@function; f:'; cat f.s; echo '; .size f,.-f'; } |"
        "clang --target=x86_64-linux-gnu -fuse-ld=lld -nostdlib -shared -o lib.so -x assembler -");
    struct made *made = made_open("sigwalk.data", 10, "app", 0);
    made_sample(made,
                made_native(made, 0, made_module(made, "lib.so"), address_of("lib.so", "f"),
                            SIGWALK_FRAME_INTERRUPTED),
                0, MS);
    made_close(made);
    return RUN_OK("sigwalk annotate f --all | sed '1,/Address  Instruction/d' | cut -c 51- |"
                  "awk '{ printf \"%%s \", $1 }'");
}

TEST(annotate, knows_avx_512)
{
    ASSERT_STREQ(listing_of("vpcmpeqb (%rdi),%ymm16,%k0; kmovd %k0,%eax; kortestd %k0,%k1;"
                            "vptestnmb %ymm17,%ymm17,%k0; vpdpbusd %zmm1,%zmm2,%zmm3; ret"),
                 "vpcmpeqb kmovd kortestd vptestnmb vpdpbusd ret ");
}

TEST(annotate, takes_no_data_for_instructions)
{
    ASSERT_STREQ(listing_of("jmp 1f; .byte 0xfb, 0x6d, 0xb8; 1: cltq; cltd; cld; std;"
                            "jz 2f; lock; 2: incl (%rax); ret; .byte 0xfb, 0x06, 0xfb"),
                 "jmp (3 cdqe cdq cld std jz lock ret (3 ");
}

TEST(flags, that_would_be_ignored_are_refused)
{
    static const char *const cases[][2] = {
        {"report --min 5", "--min has no effect on the text format"},
        {"report -f tree --limit 3", "--limit has no effect on the tree format"},
        {"report -o out.html --sort total", "--sort has no effect on the html format"},
        {"report -o out.pb.gz --by thread", "--by has no effect on the pprof format"},
        {"report -o out.jfr --value cpu", "--value has no effect on the jfr format"},
        {"report -f branches -t main", "--thread has no effect on the branches format"},
        {"report --by thread --kinds", "--kinds has no effect on a table by thread"},
        {"report -o out.txt -o out.html", "given both 'out.txt' and 'out.html'"},
        {"report -o out.data", "is the name of a capture"},
        {"report -o out.txt --nanoseconds", "--nanoseconds is for collapsed stacks"},
        {"diff -f collapsed -n 3 sigwalk.data sigwalk.data", "--limit has no effect"},
        {"stats --json --value cpu", "--value has no effect with --json"},
        {"annotate walk --source nowhere", "--source takes a folder"},
    };
    make_capture();
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct outcome outcome = run("sigwalk %s", cases[i][0]);
        ASSERT_CONTAINS(outcome.err, cases[i][1]);
        ASSERT_EQ(count_lines(outcome.err), 1);
        ASSERT_EQ(outcome.status, 2);
        ASSERT_STREQ(outcome.out, "");
    }
    ASSERT_STREQ(RUN_OK("ls"), "sigwalk.data\n");
}

/* The capture starts at 22:13:20 UTC on 2023-11-14. */
TEST(filters, take_clock_times)
{
    struct made *made = made_open("sigwalk.data", 7, "app", 0);
    made_sample(made, made_stack(made, "first"), 0, 1);
    made_sample(made, made_stack(made, "minute"), 60000000, 2);
    made_sample(made, made_stack(made, "next_day"), UINT64_C(7200000000), 4);
    made_flush(made);
    static const char *const ranges[] = {
        "--from 23:14 --to 23:15",
        "--from 22:14:20Z --to '22:14:20.5 UTC'",
        "--from '2023-11-14 23:14' --to 2023-11-15",
        "--from 2023-11-14T17:14:00-05:00 --to 0:00",
        "--from 20231114-221400 --to @1700000061",
        "--from 30s --to 1:00",
        "--from 23:14 --to 2m",
    };
    const char *report = "TZ=CET-1 sigwalk report -f collapsed";
    for (size_t i = 0; i < sizeof ranges / sizeof ranges[0]; i++)
        ASSERT_STREQ(RUN_OK("%s %s", report, ranges[i]), "minute 2\n");
    ASSERT_STREQ(RUN_OK("%s --from 0:30", report), "next_day 4\n");
    ASSERT_STREQ(RUN_OK("%s --from 9:00 --to 23:14", report), "first 1\n");
    ASSERT_CONTAINS(run("%s --from 2023-11-16", report).err, "runs from 2023-11-14 23:13:20+01:00");
    ASSERT_CONTAINS(run("%s --from 23:15 --to '2023-11-14 23:14'", report).err, "must be later");
    ASSERT_EQ(run("%s --from 25:00", report).status, 2);
    ASSERT_EQ(run("%s --to 2023-02-30", report).status, 2);

    made_sample(made, made_stack(made, "late"), UINT64_C(90000000000), 8);
    made_close(made);
    ASSERT_CONTAINS(run("%s --from 23:14", report).err, "give the date too");
}
