#include "java.h"

#define HOSTS "$BUILD/tests/hosts/"
#define TOY "$BUILD/tests/bin/toy_runtime"
#define SOUND "no walk faulted, hung or broke an invariant"

static void assert_outcome(struct outcome outcome, int status, const char *pattern)
{
    ASSERT_MSG(outcome.status == status && text_matches(outcome.err, pattern),
               "status %d, not %d with /%s/: %s", outcome.status, status, pattern, outcome.err);
}

TEST(command, counts_walks_by_stop_reason)
{
    assert_outcome(run("sigwalk fuzz --seed 42 --mutations 500 -- " HOSTS "in_handler"), 0,
                   "(?s)\\d+00 mutated walks on \\d+ signals, with --seed 42\n"
                   ".*%  root\n.*%  depth_limit\n.*%  unknown_code\n.*%  unreadable\n.*" SOUND);
    ASSERT_STREQ(RUN_OK("ls"), "");
}

TEST(command, leaves_hosts_as_they_are)
{
    assert_outcome(run("sigwalk fuzz --mutations 200 -- sh -c '" HOSTS "own_segv && " HOSTS
                       "errno_kept && " HOSTS "dlclose_reuse'"),
                   0, SOUND);
    struct outcome toy = run("sigwalk fuzz -- " TOY);
    assert_outcome(toy, 0, SOUND);
    ASSERT_STREQ(toy.out, "undisturbed\n");
}

TEST(command, damages_a_jvms_anchors_and_methods)
{
    struct outcome outcome =
        run("sigwalk fuzz -i 4ms --mutations 300 -- %s Upcall 1", java_command());
    assert_outcome(outcome, 0, "(?s)anchor_.*bad_method.*" SOUND);
    ASSERT_CONTAINS(outcome.out, "Upcall ok");
}

static void assert_flaw_is_found(const char *flaw, const char *verdict)
{
    struct outcome outcome = run("sigwalk fuzz -o 'a case' -- " TOY " %s", flaw);
    assert_outcome(outcome, 1, text_of("a walk %s.*\n.*--replay 'a case' -- COMMAND", verdict));
    ASSERT_STREQ(outcome.out, "undisturbed\n");
    assert_outcome(run("sigwalk fuzz --replay 'a case' -- " TOY " %s", flaw), 1,
                   text_of("the saved walk %s", verdict));
    assert_outcome(run("sigwalk fuzz --replay 'a case' -- " TOY), 0, "the saved walk was sound");
}

TEST(command, finds_a_plug_in_that_trusts_a_pointer)
{
    assert_flaw_is_found("load", "faulted");
}

TEST(command, finds_a_plug_in_that_loops)
{
    assert_flaw_is_found("loop", "hung");
}

TEST(command, finds_a_plug_in_that_gives_bad_frames)
{
    assert_flaw_is_found("kind", "gave a frame of an unknown kind");
    assert_flaw_is_found("name", "gave a frame whose name");
}

TEST(command, catches_a_walker_with_one_check_removed)
{
    RUN_OK("mkdir bin lib && cp $BUILD/bin/sigwalk bin && "
           "cp $BUILD/tests/lib/libunchecked_agent.so lib/libsigwalk-agent.so");
    const char *hosts[] = {HOSTS "qsort_callback", "javac -version"};
    for (size_t i = 0; i < 2; i++) {
        assert_outcome(run("bin/sigwalk fuzz -- %s", hosts[i]), 1,
                       "a walk faulted.*\n.*--replay 'sigwalk.case'\n");
        assert_outcome(run("bin/sigwalk fuzz --replay sigwalk.case"), 1, "the saved walk faulted");
        assert_outcome(run("sigwalk fuzz --replay sigwalk.case"), 0, "(?s)was sound.*depth_limit");
    }
    assert_outcome(run("head -c 99999 sigwalk.case >cut; sigwalk fuzz --replay cut"), 2, "damaged");
}

TEST(command, never_passes_without_fuzzing)
{
    assert_outcome(run("sigwalk fuzz -i 1h -- true"), 2, "nothing was fuzzed");
    assert_outcome(run("sigwalk fuzz --mutations 10 -- " HOSTS "quick_exit"), 3,
                   "ended with status 7");
}

TEST(command, refuses_bad_input_before_anything_runs)
{
    assert_outcome(run("sigwalk fuzz"), 2, "needs a command");
    assert_outcome(run("sigwalk fuzz -- no-such-program"), 127, "command not found");
    assert_outcome(run("sigwalk fuzz --seed soon -- touch ran"), 2, "seed");
    assert_outcome(run("sigwalk fuzz --mutations 0 -- touch ran"), 2, "mutations");
    assert_outcome(run("sigwalk fuzz -o missing/case -- touch ran"), 2, "cannot save a case");
    assert_outcome(run("sigwalk fuzz --replay missing"), 2, "No such file");
    assert_outcome(run("sigwalk fuzz --replay /bin/sh"), 2, "not a case");
    ASSERT_STREQ(RUN_OK("ls"), "");
}
