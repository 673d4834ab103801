#include "stacks.h"

#define BIN "$BUILD/tests/bin/"

TEST(walker, finds_the_same_stack_live_and_in_a_copy)
{
    const char *out = RUN_OK(BIN "walker_example");
    ASSERT_MSG(text_matches(out, "(?s)^here: \\d+ frames, root\n  /\\V*/walker_example\\+.*"
                                 "interrupted(: \\d+ frames, root\n.*)copied\\1$"),
               "%s", out);
}

TEST(walker, has_the_programs_path_when_the_loader_is_run_by_hand)
{
    ASSERT_CONTAINS(
        RUN_OK("$(readelf -p .interp " BIN "walker_example | grep -o '/.*') " BIN "walker_example"),
        "/walker_example+0x");
}

TEST(naming, names_its_own_samples_even_once_the_program_is_deleted)
{
    const char *out =
        RUN_OK("cp " BIN "naming_example gone && exec 3<gone && rm gone && /dev/fd/3");
    ASSERT_MSG(text_matches(out, "  count_up \\(inlined\\) at \\V*naming.c:\\d+\n  main at "), "%s",
               out);
}

TEST(naming, says_which_option_is_misspelt)
{
    ASSERT_CONTAINS(run(BIN "naming_example intervl=1ms").err, "'intervl'");
}

TEST(sampler, adds_up_time_by_request)
{
    const char *out = RUN_OK(BIN "sampler_example");
    ASSERT_MSG(text_matches(out, "search\\D*[1-9].*\n.*checkout\\D*[1-9]"), "%s", out);
}

TEST(tiny_vm, has_mixed_stacks_with_and_without_its_anchor)
{
    const char *out = RUN_OK(BIN "tiny_vm_example");
    ASSERT_MSG(text_matches(out, "^(root( C)+ interpreted:start@0( C)+ compiled:outer@0) "
                                 "interpreted:inner@0 C C\n"
                                 "\\1 interpreted:inner@1( C)+ compiled:leaf@0\\? C C\n$"),
               "%s", out);
}

TEST(tiny_vm, has_a_right_profile_wherever_it_is_interrupted)
{
    const char *stacks = RUN_OK(BIN "tiny_vm_example vm.data >/dev/null && "
                                    "sigwalk report -f collapsed vm.data | grep -v '^.unsampled' | "
                                    "sed -E 's/;vm_call(;code_of)?//g'");
    ASSERT_SHARE(stacks, ";script.leaf", 0.05);
    ASSERT_LACKS(stacks, "truncated");
    ASSERT_FALSE(text_matches(stacks,
                              "(?m)^(?!_start;.*;main;script.start"
                              "(;interpret(;script.outer(;script.inner(;interpret"
                              "(;script.leaf(;opaque)?)?(;print_stack)?)?)?)?)? ).*script"));
}

TEST(pool, shows_what_its_callers_take_and_what_they_leak)
{
    RUN_OK(BIN "pool_example");
    const char *taken = RUN_OK("sigwalk report -f collapsed --value pool pool.data");
    const char *live = RUN_OK("sigwalk report -f collapsed --value pool-live pool.data");
    ASSERT_SHARE(taken, ";main;answer;pool_take$", 0.97);
    ASSERT_SHARE(live, ";main;refuse;pool_take$", 0.999);
}
