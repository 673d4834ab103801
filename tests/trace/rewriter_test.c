#include "../jvm/programs.h"

#include "trace/java/classfile/rewrite.h"

#include <stdlib.h>

/* Its second index would be that of the first constant that we add. */
TEST(rewriter, a_long_that_passes_the_end_of_the_pool_is_refused)
{
    enum { POOL_COUNT_AT = 9, LONG = 5 };
    uint8_t class[33] = {0xca, 0xfe, 0xba, 0xbe, 0, 0, 0, 52, 0, 3, LONG};
    struct byte_writer out = {0};
    ASSERT_EQ(rewrite_class(class, sizeof class, &(struct rewrite_plan){0}, &out), REWRITE_DONE);
    class[POOL_COUNT_AT] = 2;
    ASSERT_EQ(rewrite_class(class, sizeof class, &(struct rewrite_plan){0}, &out),
              REWRITE_MALFORMED);
    free(out.bytes);
}

TEST(rewriter, all_of_java_base_verifies)
{
    const char *java = java_with_programs("trace");
    const char *counts = RUN_OK("%s -XX:TieredStopAtLevel=1 JavaBase rewrite base.jar"
                                " \"$BUILD/src/trace/classes\"",
                                java);
    ASSERT_GT(json_integer(counts, "done"), 40000);
    ASSERT_EQ(json_integer(counts, "malformed"), 0);
    ASSERT_LE(json_integer(counts, "odd"), 1); /* Object's, which calls no other */
    ASSERT_LE(json_integer(counts, "large"), 5);

    struct outcome outcome = run(
        "%s -XX:TieredStopAtLevel=1 -Xshare:off -Xverify:all %sbase.jar JavaBase verify base.jar",
        java, jdk_version() == 8 ? "-Xbootclasspath/p:" : "--patch-module java.base=");
    ASSERT_MSG(test_text_equals(outcome.out, "failed java.util.Timer\nunverified 1\n"),
               "only the class spoiled on purpose may fail:\n%.2000s%.6000s", outcome.out,
               outcome.err);
}
