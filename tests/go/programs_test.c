/* Go programs, built by the `go` in $GO or the system's. */
#include "stacks.h"

#include <stdio.h>

#define BUILD_GO "$SOURCE/stress/go/build.sh "
#define STRIPPED " -ldflags='-linkmode=external -s -w'"

static const char *record(const char *options, const char *command)
{
    RUN_OK("sigwalk record %s -- %s", options, command);
    return RUN_OK("sigwalk report -f collapsed");
}

static void expect_split(const char *flags)
{
    RUN_OK(BUILD_GO "split %s", flags);
    const char *stacks = record("-i 4ms", "./split");
    ASSERT_SHARE(stacks, "^runtime.goexit;.*main.firstWorker;main.heavy", 0.6);
    ASSERT_SHARE(stacks, "^runtime.goexit;.*main.secondWorker;main.light", 0.15);
    ASSERT_SHARE(stacks, "Worker;main.(heavy|light);main.scramble;main.mixBits$", 0.45);
    /* A sample that waited behind preemption is charged to the code that ran. */
    ASSERT_LT(1000 * stack_share(stacks, "asyncPreempt$"), 10);
}

TEST(frames, are_named_and_inlined_in_a_stripped_program)
{
    expect_split(STRIPPED);
    ASSERT_CONTAINS(RUN_OK("sigwalk annotate main.mixBits"), "0xbf58476d1ce4e5b9");
}

TEST(frames, are_found_in_a_pie_with_no_build_id)
{
    expect_split("-buildmode=pie -trimpath -ldflags='-linkmode=external -s -buildid='");
}

TEST(frames, are_found_from_outside_in_a_default_build)
{
    expect_split("--no-cgo");
}

TEST(frames, are_found_from_outside_in_a_pie_with_no_cgo)
{
    expect_split("--no-cgo -buildmode=pie -ldflags=-s");
}

TEST(frames, go_through_c_and_back)
{
    RUN_OK(BUILD_GO "callback");
    const char *stacks = record("-i 4ms", "./callback");
    const char *to_c = "^runtime.goexit;.*main.enterNative;.*runtime.cgocall;.*native_driver[^;]*;";
    ASSERT_SHARE(stacks, text_of("%snative_spin[^;]*$", to_c), 0.35);
    ASSERT_SHARE(stacks, text_of("%s.*cgocallback;.*goCallback;main.managedSpin$", to_c), 0.35);
}

TEST(frames, are_found_in_a_library_that_python_loads)
{
    RUN_OK(BUILD_GO "switches -buildmode=c-shared");
    const char *stacks = record("-i 4ms", "/usr/bin/python3 -c 'import ctypes, time\n"
                                          "go = ctypes.CDLL(\"./switches\")\n"
                                          "while time.process_time() < 2:\n"
                                          "    for _ in range(1000): go.goNested(20)'");
    ASSERT_SHARE(stacks, "^_start;.*ffi_call.*;goNested;crosscall2;.*main.goNested", 0.5);
    ASSERT_LT(1000 * stack_share(stacks, "^\\[truncated"), 20);
}

TEST(frames, equal_go_s_own_trace)
{
    RUN_OK("CGO_CFLAGS=\"-O2 -I$SOURCE/include\" CGO_LDFLAGS=\"-L$BUILD/lib -lsigwalk\" " BUILD_GO
           "oracle" STRIPPED);
    struct outcome outcome = run("LD_LIBRARY_PATH=$BUILD/lib ./oracle 1000");
    printf("%s", outcome.out);
    ASSERT_MSG(outcome.status == 0 && json_integer(outcome.out, "right") == 1000, "%s%s",
               outcome.out, outcome.err);
}

TEST(frames, are_right_wherever_a_switch_of_stacks_is_interrupted)
{
    RUN_OK(BUILD_GO "switches");
    RUN_OK("sigwalk record -e signals -i 200us -- ./switches 4");
    const char *all = RUN_OK("sigwalk report -f collapsed --value samples");
    const char *whole = RUN_OK("sigwalk report -f collapsed --value samples | grep -v '^\\['");
    const char *worker = "^runtime.goexit;[^;]*;main.worker;(main.descend;){3}main.";
    static const char *const ways[] = {
        "inGrowth(;main.grow)+;runtime.morestack;runtime.newstack",
        "inAllocation;.*runtime.systemstack;", "inClock;time.Now;.*(vdso|clock_gettime)",
        "inFault;main.fault;runtime.sigpanic;",
        "inCallback(;.*?;native_nested.*?;crosscall2;.*?main.goNested){2};.*;native_nested"};
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
        ASSERT_MSG(stack_share(whole, text_of("%s%s", worker, ways[i])) > 0, "none is %s", ways[i]);
    ASSERT_SHARE(whole, "start_thread;.*native_thread;goOnThread;.*main.goOnThread;main.grow",
                 1e-9);
    ASSERT_SHARE(whole, "^runtime.mcall;.*runtime.schedule", 1e-9);

    /* No way lies under other frames, the scheduler's work is no goroutine's, and C is never
     * skipped. */
    const char *wrong = text_of("^(?!%s[^;]*(;(?!main.(in[A-Z][a-z]+|descend|worker)(;|$))[^;]+)*$)"
                                ".*;main.in[A-Z]|main\\..*runtime.schedule|(;native_nested.*){4}|"
                                "(?<!crosscall2);runtime.cgocallback(;|$)",
                                worker);
    ASSERT_MSG(stack_share(whole, wrong) == 0, "%s",
               RUN_OK("sigwalk report -f collapsed | sed 's/ [0-9]*$//' | grep -P '%s'", wrong));
    ASSERT_LT(1000 * stack_share(all, "^\\[truncated"), 10);
}

TEST(frames, of_a_real_program_are_whole)
{
    require_perf_event("task-clock");
    RUN_OK(BUILD_GO "format" STRIPPED);
    RUN_OK("sigwalk record -e task-clock -i 250us -- ./format \"$(${GO:-go} env "
           "GOROOT)/src/runtime/\"");
    const char *stats = RUN_OK("sigwalk stats --json");
    printf("%s", stats);
    ASSERT_GT(json_integer(stats, "samples"), 400);
    ASSERT_GE(1000 * json_integer(stats, "complete"), 995 * json_integer(stats, "samples"));
    ASSERT_SHARE(RUN_OK("sigwalk report -f collapsed"), "main.formatFile;go/format.Source;", 0.3);
}

TEST(frames, of_sleeping_threads_are_whole)
{
    RUN_OK(BUILD_GO "callback");
    RUN_OK("sigwalk record -e wall -- ./callback");
    ASSERT_SHARE(RUN_OK("sigwalk report -f collapsed --value wall"),
                 "^runtime.(mcall|mstart);.*runtime.(futex|usleep)", 0.2);
}

TEST(frames, survive_the_fuzzer)
{
    RUN_OK(BUILD_GO "switches" STRIPPED);
    RUN_OK("sigwalk fuzz --mutations 100 -- ./switches 2");
}

TEST(versions, an_unknown_one_gets_one_warning_and_no_name)
{
    RUN_OK(BUILD_GO "split" STRIPPED " && sed -Ei 's/go1\\.(19|2[0-6])/go1.99/g' split");
    const char *ways[] = {"sigwalk record -- ./split", "LD_PRELOAD=$AGENT ./split"};
    for (size_t i = 0; i < 2; i++) {
        RUN_OK("%s", ways[i]);
        ASSERT_STREQ(RUN_OK("sigwalk stats 2>&1 | grep -c 'warning.*go1\\.99'"), "1\n");
        ASSERT_LACKS(RUN_OK("sigwalk report -f collapsed"), "main.");
    }
}
