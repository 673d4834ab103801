#include "made_capture.h"

#include <sigwalk/reader.h>
#include <sigwalk/sigwalk.h> /* a tool may use both, so their names must not clash */

#include <errno.h>

TEST(reader, gives_each_stack_with_its_thread_labels_and_frames)
{
    struct made *made = made_open("sigwalk.data", 7, "/bin/server", 0);
    made_context(made, SIGWALK_SAMPLE_TAKEN, 8, "worker", (const char *[]){"route", "/a", NULL});
    uint32_t outer =
        made_method(made, made_truncation(made, "no_cfi"), "A.run", SIGWALK_FRAME_OPTIMIZED, 3, 30);
    uint32_t inner = made_method(made, outer, "A.step", SIGWALK_FRAME_INLINED, 5, 50);
    made_sample(made, inner, 0, 10);
    made_sample(made, inner, 1, 11);
    made_context(made, SIGWALK_SAMPLE_UNSAMPLED, 9, "short", NULL);
    made_sample(made, 0, 2, 4);
    made_close(made);
    RUN_OK("echo torn >>sigwalk.data");

    struct sigwalk_capture_reader *reader;
    ASSERT_EQ(sigwalk_reader_open(text_of("%s/sigwalk.data", scratch_dir()), &reader, NULL, 0), 0);
    const struct sigwalk_named_stack *stack = sigwalk_reader_next(reader);
    ASSERT_STREQ(text_of("%s %s %d %d %s %d %s %d %s=%s %s", stack->metric, stack->unit,
                         (int)stack->weight, (int)stack->samples, stack->process_name, stack->pid,
                         stack->thread_name, stack->tid, stack->labels[0], stack->labels[1],
                         stack->truncation),
                 "cpu nanoseconds 21 2 server 7 worker 8 route=/a no_cfi");
    ASSERT_EQ(stack->frame_count, 2);
    const struct sigwalk_named_frame *leaf = stack->frames[0];
    ASSERT_STREQ(text_of("%s %s:%u %d", leaf->function, leaf->file, leaf->line, leaf->position),
                 "A.step Made.java:50 5");
    ASSERT_EQ(leaf->kind, SIGWALK_FRAME_INLINED);
    ASSERT_EQ(stack->frames[1]->kind, SIGWALK_FRAME_OPTIMIZED);

    stack = sigwalk_reader_next(reader);
    ASSERT_TRUE(stack->kind == SIGWALK_SAMPLE_UNSAMPLED && stack->frame_count == 0);
    ASSERT_FALSE(sigwalk_reader_next(reader));
    sigwalk_reader_rewind(reader);
    ASSERT_EQ(sigwalk_reader_next(reader)->weight, 21);
    ASSERT_CONTAINS(sigwalk_reader_warning(reader, 0), "skipped 5 bytes");
    ASSERT_FALSE(sigwalk_reader_warning(reader, 1));
    sigwalk_reader_close(reader);
}

TEST(reader, returns_errors)
{
    struct sigwalk_capture_reader *reader;
    char error[64];
    ASSERT_EQ(sigwalk_reader_open(NULL, &reader, error, sizeof error), -EINVAL);
    ASSERT_EQ(sigwalk_reader_open("/dev/null", NULL, NULL, 0), -EINVAL);
    ASSERT_EQ(sigwalk_reader_open("/no/such/file", &reader, error, sizeof error), -ENOENT);
    ASSERT_EQ(sigwalk_reader_open("/dev/null", &reader, error, sizeof error), -EBADMSG);
    ASSERT_STREQ(error, "/dev/null is empty");
    ASSERT_FALSE(sigwalk_reader_next(reader));
    sigwalk_reader_close(reader);
}

TEST(reader, exports_only_its_own_names)
{
    ASSERT_STREQ(RUN_OK("nm -D --defined-only $BUILD/lib/libsigwalk-reader.so |"
                        "awk '$2 != \"A\" {sub(/@.*/, \"\"); printf \"%%s \", $3}'"),
                 "sigwalk_reader_close sigwalk_reader_next sigwalk_reader_open "
                 "sigwalk_reader_rewind sigwalk_reader_warning sigwalk_symbolize "
                 "sigwalk_symbolizer_close sigwalk_symbolizer_open sigwalk_symbolizer_warning ");
}

TEST(reader, the_example_builds_as_c_and_cxx_and_runs)
{
    struct made *made = made_open("sigwalk.data", 7, "host", 0);
    made_sample(made, made_stack(made, "outer inner"), 0, 10);
    made_close(made);
    const char *compilers[] = {"cc -std=c11", "c++ -x c++"};
    for (size_t i = 0; i < sizeof compilers / sizeof *compilers; i++)
        ASSERT_STREQ(
            RUN_OK("%s -Wall -Wextra -Werror -I$SOURCE/include $SOURCE/docs/examples/reading.c"
                   " -L$BUILD/lib -Wl,-rpath,$BUILD/lib -lsigwalk-reader && ./a.out",
                   compilers[i]),
            "10 nanoseconds of cpu in main\n"
            "    inner at Made.java:1\n    outer at Made.java:1\n");
}
