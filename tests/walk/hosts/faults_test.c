/* Hosts that hide memory from the walker, which must not fault. */
#include "hosts.h"

static void protected_stack(const void *name)
{
    RUN_OK(COMPILE PROGRAMS "/protected_stack.c" WITH_LIBRARY);
    ASSERT_SHARE(stacks_of(text_of("./a.out %s", (const char *)name)), "walk_and_spin|hide_callers",
                 0.1);
    /* Without process_vm_readv. */
    RUN_OK("SIGWALK_OPTIONS=reads=probe,interval=1ms LD_PRELOAD=$AGENT ./a.out %s",
           (const char *)name);
}

static void protected_code(const void *way)
{
    RUN_OK(COMPILE "-shared -fPIC -Wl,-z,now -DLIBRARY " PROGRAMS
                   "/protected_code.c -o hide.so && " COMPILE
                   "-Wl,-z,noseparate-code,-z,now " PROGRAMS "/protected_code.c ./hide.so");
    /* A second thread changes how the walker reads. */
    for (int threads = 1; threads <= 2; threads++) {
        const char *stacks = stacks_of(text_of("./a.out %s %d", (const char *)way, threads));
        ASSERT_SHARE(stacks, ";hide", 0.1);
        /* What could not be read meanwhile is not held against the program afterwards. */
        ASSERT_SHARE(stacks, "^(?!.truncated)(?!.*;hide)", 0.2);
    }
}

BEFORE_TESTS static void register_tests(void)
{
    static const char *const stacks[] = {
        "without_cfi",         "wrong_frame_pointer", "wrong_frame_size",    "carved_stack",
        "protected_meanwhile", "unmapped_meanwhile",  "unmapped_by_a_clone", "hidden_callers"};
    static const char *const ways[] = {"none", "execute", "unmapped"};
    for (size_t i = 0; i < sizeof stacks / sizeof stacks[0]; i++)
        test_register("protected_stack", stacks[i], protected_stack, stacks[i], __FILE__, __LINE__);
    for (size_t i = 0; i < sizeof ways / sizeof ways[0]; i++)
        test_register("protected_code", ways[i], protected_code, ways[i], __FILE__, __LINE__);
}

TEST(thread_pointer, may_lead_nowhere)
{
    RUN_OK(COMPILE "-fno-stack-protector " PROGRAMS "/moved_thread_pointer.c");
    const char *stacks = stacks_of("./a.out");
    ASSERT_SHARE(stacks, "^_start;.*;main;run_guest", 0.05);
    ASSERT_SHARE(stacks, "^_*clone3?;.*;run_guest", 0.05);
}
