/* CFI that is not behind an .eh_frame_hdr. A search of the stack would find the same callers, so
 * these also check that no guess was needed. */
#include "hosts.h"

#define AND_OPENER " && " COMPILE PROGRAMS "/open_library.c"

static void expect_guesses(bool are_expected)
{
    const char *stats = RUN_OK("sigwalk stats --json");
    int64_t most = json_integer(stats, are_expected ? "guessed" : "complete");
    ASSERT_MSG(most * 10 > json_integer(stats, "samples") * 9, "%s", stats);
}

static void registered(const void *way)
{
    RUN_OK(COMPILE PROGRAMS "/generated.c -shared-libgcc");
    ASSERT_SHARE(stacks_of(text_of("./a.out %s", (const char *)way)), ";main;run;[^;]+;helper",
                 0.9);
    expect_guesses(test_text_equals(way, "removed"));
}

TEST(registered_frames, reach_an_unwinder_that_was_opened_locally)
{
    RUN_OK(COMPILE "-shared -fPIC -DLIBRARY " PROGRAMS "/generated.c -o jit.so" AND_OPENER);
    ASSERT_SHARE(stacks_of("./a.out ./jit.so run"), "^_start;.*;main;run;", 0.9);
    expect_guesses(false);
}

static void deleted_library(const void *linker)
{
    RUN_OK(COMPILE "-shared -fPIC -DLIBRARY -fuse-ld=%s -Wl,--no-eh-frame-hdr " PROGRAMS
                   "/chain.c -o chain.so" AND_OPENER,
           (const char *)linker);
    ASSERT_SHARE(stacks_of("./a.out ./chain.so outer"), "^_start;.*;main;outer;", 0.9);
    expect_guesses(false);
}

BEFORE_TESTS static void register_tests(void)
{
    static const char *const ways[] = {"section", "entry", "in_data", "removed"};
    for (size_t i = 0; i < sizeof ways / sizeof ways[0]; i++)
        test_register("registered_frames", ways[i], registered, ways[i], __FILE__, __LINE__);
    test_register("deleted_with_no_header", "bfd", deleted_library, "bfd", __FILE__, __LINE__);
    test_register("deleted_with_no_header", "lld", deleted_library, "lld", __FILE__, __LINE__);
}
