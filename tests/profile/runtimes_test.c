#include "made_capture.h"

#include <sigwalk/reader.h>

/* One sample of the method in each runtime, weighing 1, 2, 4... */
static void make_capture(const char *method, const char *const *runtimes, size_t count)
{
    struct made *made = made_open("sigwalk.data", 7, "/bin/server", 0);
    for (size_t i = 0; i < count; i++) {
        made->runtime = runtimes[i];
        made_sample(made, made_method(made, 0, method, SIGWALK_FRAME_OPTIMIZED, 3, 30), i, 1 << i);
    }
    made_close(made);
}

TEST(runtimes, an_absent_or_empty_one_is_hotspot)
{
    make_capture("A/0x7f00.run", (const char *[]){NULL, "", "HotSpot"}, 3);
    ASSERT_STREQ(RUN_OK("sigwalk report -f collapsed"), "A.run 7\n");
    ASSERT_CONTAINS(RUN_OK("sigwalk report"), " A.run [c2]\n");
}

TEST(runtimes, others_are_not_taken_for_java)
{
    make_capture("A/0x7f00.run", (const char *[]){"tiny_vm"}, 1);
    ASSERT_CONTAINS(RUN_OK("sigwalk report"), " A/0x7f00.run [optimized]\n");
}

TEST(runtimes, equal_names_stay_apart)
{
    const char *runtimes[] = {"HotSpot", "one", "two"};
    make_capture("A.run", runtimes, 3);
    ASSERT_STREQ(RUN_OK("sigwalk report -f collapsed"), "A.run 1\nA.run [one] 2\nA.run [two] 4\n");
    ASSERT_CONTAINS(RUN_OK("sigwalk report"), " 2 ns  A.run [one] [optimized]\n");

    struct sigwalk_capture_reader *reader;
    ASSERT_EQ(sigwalk_reader_open(text_of("%s/sigwalk.data", scratch_dir()), &reader, NULL, 0), 0);
    for (size_t i = 0; i < 3; i++) {
        const struct sigwalk_named_frame *frame = sigwalk_reader_next(reader)->frames[0];
        ASSERT_STREQ(frame->function, "A.run");
        ASSERT_STREQ(frame->runtime, runtimes[i]);
        ASSERT_EQ(frame->kind, SIGWALK_FRAME_OPTIMIZED);
    }
    sigwalk_reader_close(reader);
}
