/* JavaScript, run by the `node` in $SIGWALK_TEST_NODE or the system's. */
#include "cases.h"
#include "stacks.h"

#include <stdio.h>
#include <string.h>

#define NODE "${SIGWALK_TEST_NODE:-node}"
#define PROGRAMS "$SOURCE/stress/runtimes/node"

#define SPIN                                                                                       \
    "function spin(ms) {\n"                                                                        \
    "  const start = process.cpuUsage();\n"                                                        \
    "  while (process.cpuUsage(start).user < 1000 * ms)\n"                                         \
    "    for (let i = 0; i < 1e6; i++) ms += i >> 30;\n"                                           \
    "}\n"

/* Records the script as app.js, and gives its collapsed stacks. */
static const char *profile(const char *flags, const char *script, const char *report_flags)
{
    write_text("app.js", script);
    return RUN_OK("sigwalk record %s -- " NODE " app.js && sigwalk report -f collapsed %s", flags,
                  report_flags);
}

static void check_case(const void *argument)
{
    const struct case_row *first = argument;
    const char *collapsed = RUN_OK("sigwalk record -i 4ms -- " NODE " " PROGRAMS
                                   "/%s.js && sigwalk report -f collapsed",
                                   first->name);
    for (const struct case_row *row = first; row; row = row->next)
        ASSERT_SHARE(collapsed, row->stack, row->least_share);
    ASSERT_LE(100 * stack_share(collapsed, "\\[unknown\\]|^\\[truncated"), 1);
}

static void register_case(const struct case_row *first)
{
    if (strncmp(first->name, "js_", strlen("js_")) == 0)
        test_register("cases", first->name, check_case, first, __FILE__, __LINE__);
}

BEFORE_TESTS static void register_cases(void)
{
    each_case_run(RUNTIME_CASES, register_case);
}

static void check_counts(const char *counts)
{
    static const char *const kinds[] = {"interpreted", "baseline", "optimized", "inlined"};
    ASSERT_EQ(json_integer(counts, "wrong"), 0);
    ASSERT_EQ(json_integer(counts, "equal"), 5 * 30);
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        ASSERT_GT(json_integer(counts, kinds[i]), 0);
    ASSERT_GT(json_integer(counts, "regexp"), 0);
    ASSERT_GT(json_integer(counts, "collecting"), 0);
    ASSERT_LT(50 * (json_integer(counts, "cut") + json_integer(counts, "guessed")),
              json_integer(counts, "consistent"));
}

TEST(oracle, agrees_with_v8_s_own_trace_while_objects_move)
{
    struct outcome outcome =
        run(NODE " --allow-natives-syntax --expose-gc --compact-on-every-full-gc "
                 "--no-concurrent-recompilation " PROGRAMS
                 "/oracle.js $BUILD/tests/lib/libnode_oracle.so 30");
    printf("%s%s", outcome.out, outcome.err);
    ASSERT_EQ(outcome.status, 0);
    ASSERT_EQ(count_lines(outcome.out), 2);
    check_counts(outcome.out);
    check_counts(strchr(outcome.out, '\n')); /* the worker's */
}

TEST(fuzz, survives_damaged_frames_in_a_live_process)
{
    struct outcome outcome =
        run("sigwalk fuzz --mutations 50 -- " NODE " --expose-gc " PROGRAMS "/pressure.js 2 1");
    ASSERT_MSG(outcome.status == 0, "%s", outcome.err);
    ASSERT_CONTAINS(outcome.out, "pressure ok");
    ASSERT_CONTAINS(outcome.err, "bad_method");
}

TEST(frames, of_the_typescript_compiler_are_whole)
{
    require_perf_event("task-clock");
    const char *stats =
        RUN_OK("compiler=$(" PROGRAMS "/typescript.sh) && sigwalk record "
               "-e task-clock -i 1ms -- " NODE " $compiler && sigwalk stats --json");
    int64_t samples = json_integer(stats, "samples");
    int64_t flawed = samples - json_integer(stats, "complete");
    ASSERT_MSG(samples >= 500 && flawed * 200 <= samples, "%s", stats);
    ASSERT_SHARE(RUN_OK("sigwalk report -f collapsed"), ";executeCommandLine;.*;checkSourceFile;",
                 0.1);
}

TEST(frames, under_plain_preload_and_deep_recursion)
{
    write_text("app.js", SPIN "function down(n) { n ? down(n - 1) : spin(400); }\ndown(99)");
    ASSERT_SHARE(RUN_OK("LD_PRELOAD=$AGENT " NODE " app.js && sigwalk report -f collapsed"),
                 "^_start;.*;<anonymous:1> \\(app.js\\)(;down){100};spin", 0.5);
}

TEST(frames, are_read_from_outside)
{
    write_text("app.js", SPIN "require('fs').writeFileSync('ready', '');\nspin(1e5);");
    const char *output =
        RUN_OK(NODE " app.js & trap \"kill $!\" EXIT; until [[ -e ready ]]; do sleep 0.05; done; "
                    "sigwalk record -p $! -d 1s && sigwalk stack $!");
    ASSERT_TRUE(text_matches(output, "spin at /.*app.js.*\n *<anonymous:1> at /.*app.js:7"));
    ASSERT_SHARE(RUN_OK("sigwalk report -f collapsed"), "^_start;.*\\(app.js\\);spin", 0.7);
}

TEST(frames, of_a_sleep_an_allocation_and_a_lock_wait)
{
    const char *script =
        "function grow() { return Array.from(Array(200), () => Buffer.alloc(1 << 20)); }\n"
        "function wait() {\n"
        "  process.dlopen({ exports: {} }, process.env.BUILD + "
        "'/tests/lib/libnode_contender.so');\n"
        "}\n"
        "grow();\n"
        "wait();\n";
    ASSERT_SHARE(profile("-e wall,nativemem,nativelock", script, "--value nativemem -I app.js"),
                 ";grow;", 0.5);
    ASSERT_SHARE(RUN_OK("sigwalk report -f collapsed --value nativelock"), ";wait;", 0.3);
    ASSERT_SHARE(RUN_OK("sigwalk report -f collapsed --value wall"), ";wait;.*_module_v1;", 0.02);
}

TEST(names, of_one_function_in_two_files_stay_apart)
{
    RUN_OK("mkdir a 'b é'");
    write_text("a/work.js", SPIN "module.exports = spin;");
    write_text("b é/work.mjs", "export " SPIN);
    const char *collapsed = profile("",
                                    "require('./a/work.js')(400);\n"
                                    "import('./b é/work.mjs').then((work) => work.spin(400));\n",
                                    "--language js");
    ASSERT_SHARE(collapsed, "Module._compile;<anonymous:1> \\(app.js\\);spin \\(work.js\\)", 0.25);
    ASSERT_SHARE(collapsed, "<anonymous:2>[^;]*;spin \\(work.mjs\\)", 0.25);
    ASSERT_LACKS(collapsed, "node::");
    ASSERT_TRUE(text_matches(RUN_OK("sigwalk annotate 'spin (work.mjs)'"), "% .* 4 +for \\(let i"));
}

TEST(names, may_be_long_or_not_ascii)
{
    const char *script = "const name = 'é名𠀀' + 'x'.repeat(9999);\n"
                         "const source = `" SPIN "`.replace('spin', name) + name + '(400)';\n"
                         "require('vm').runInThisContext(source, { filename: '\\udcff.js' });\n";
    ASSERT_SHARE(profile("", script, ""),
                 "\\(\xef\xbf\xbd.js\\);é名𠀀x{200,250}\\.\\.\\.(;| \\(|$)", 0.5);
}

TEST(layout, that_cannot_be_confirmed_gets_one_warning_and_native_frames)
{
    const char *runs[][2] = {{"sigwalk record --", "99"}, {"LD_PRELOAD=$AGENT", "12"}};
    for (size_t i = 0; i < 2; i++) {
        RUN_OK("%s $BUILD/tests/bin/false_v8_%s", runs[i][0], runs[i][1]);
        const char *warnings = RUN_OK("sigwalk stats 2>&1 | grep V8");
        ASSERT_EQ(count_lines(warnings), 1);
        ASSERT_CONTAINS(warnings, text_of("V8 %s.4 cannot be confirmed", runs[i][1]));
        ASSERT_SHARE(RUN_OK("sigwalk report -f collapsed"), "^_start;.*;main", 0.7);
    }
}
