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

#define DEBUG_ONLY COMPILE "-g -fno-asynchronous-unwind-tables " PROGRAMS "/chain.c "
#define AND_SPLIT                                                                                  \
    " && objcopy --only-keep-debug --compress-debug-sections a.out a.debug && "                    \
    "objcopy --strip-debug --add-gnu-debuglink=a.debug a.out"

/* The first samples come before the section has been read. */
static void expect_few_guesses(const char *stacks)
{
    ASSERT_SHARE(stacks, "^_start;.*;main;outer;inner", 0.9);
    const char *stats = RUN_OK("sigwalk stats --json");
    ASSERT_MSG(json_integer(stats, "complete") * 4 > json_integer(stats, "samples"), "%s", stats);
}

static void debug_frame(const void *build)
{
    RUN_OK("%s", (const char *)build);
    expect_few_guesses(stacks_of("./a.out"));
}

TEST(debug_frame, is_read_under_plain_preload)
{
    expect_few_guesses(RUN_OK(DEBUG_ONLY "&& SIGWALK_OPTIONS=interval=1ms,file=sigwalk.data "
                                         "LD_PRELOAD=$AGENT ./a.out && "
                                         "sigwalk report -f collapsed --value samples"));
}

TEST(debug_frame, is_what_spares_the_guesses)
{
    RUN_OK(DEBUG_ONLY AND_SPLIT " && rm a.debug");
    ASSERT_SHARE(stacks_of("./a.out"), "^_start;.*;main;outer;inner", 0.9);
    expect_guesses(true);
}

TEST(debug_frame, that_is_damaged_does_no_harm)
{
    RUN_OK(DEBUG_ONLY "&& objcopy --dump-section .debug_frame=whole a.out");
    size_t size;
    char *section = read_file("whole", &size);
    for (size_t i = 9; i < size; i += 7)
        section[i] = (char)(section[i] + i);
    write_file("damaged", section, size);
    RUN_OK("objcopy --update-section .debug_frame=damaged a.out");
    ASSERT_SHARE(stacks_of("./a.out"), "inner", 0.9);
}

BEFORE_TESTS static void register_tests(void)
{
    static const char *const ways[] = {"section", "entry", "in_data", "removed"};
    for (size_t i = 0; i < sizeof ways / sizeof ways[0]; i++)
        test_register("registered_frames", ways[i], registered, ways[i], __FILE__, __LINE__);
    test_register("debug_frame", "in_the_file", debug_frame, DEBUG_ONLY, __FILE__, __LINE__);
    test_register("debug_frame", "compressed", debug_frame, DEBUG_ONLY "-gz", __FILE__, __LINE__);
    test_register("debug_frame", "in_a_debug_file", debug_frame, DEBUG_ONLY AND_SPLIT, __FILE__,
                  __LINE__);
    test_register("deleted_with_no_header", "bfd", deleted_library, "bfd", __FILE__, __LINE__);
    test_register("deleted_with_no_header", "lld", deleted_library, "lld", __FILE__, __LINE__);
}
