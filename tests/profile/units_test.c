#include "made_capture.h"

#include <sigwalk/reader.h>

static void make_capture(const char *file, const char *unit, uint64_t weight)
{
    struct made *made = made_open(file, 7, "/bin/server", 0);
    made_metric(made, "heap", unit, 512);
    made_sample(made, made_stack(made, "A.main A.large"), 0, weight);
    made_sample(made, made_stack(made, "A.main A.small"), 1, 100);
    made_close(made);
}

TEST(units, bytes_are_spelled_as_sizes)
{
    make_capture("before", "bytes", 3 << 19);
    make_capture("after", "bytes", UINT64_C(5) << 30);
    const char *table = RUN_OK("sigwalk report --value heap before");
    ASSERT_CONTAINS(table, "Total:   1.5 MiB of heap in 2 samples");
    ASSERT_CONTAINS(table, " 1.5 MiB  A.large");
    ASSERT_CONTAINS(table, " 100 B  A.small");
    ASSERT_CONTAINS(RUN_OK("sigwalk report --value heap -f tree after"), " 5.0 GiB ");
    ASSERT_CONTAINS(RUN_OK("sigwalk diff --value heap before after"), " +5.0 GiB ");
    ASSERT_CONTAINS(RUN_OK("sigwalk annotate --value heap A.large before"), " 1.5 MiB ");
    ASSERT_CONTAINS(RUN_OK("sigwalk report --value heap -f collapsed before"), "large 1572864\n");
    ASSERT_CONTAINS(RUN_OK("sigwalk stats --value heap before"), "Total:   1.5 MiB of heap");
}

TEST(units, reach_every_format_and_the_library)
{
    static const char *const units[] = {"bytes", "requests"};
    for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
        const char *unit = units[i];
        make_capture(unit, unit, 12245);
        ASSERT_CONTAINS(RUN_OK("sigwalk stats --json <%s -", unit),
                        text_of("\"unit\": \"%s\"", unit));
        RUN_OK("sigwalk report -f pprof - <%s | zcat | grep -ac %s", unit, unit);
        RUN_OK("sigwalk report --value heap -f html - <%s | grep -c '\"unit\":\"%s\"'", unit, unit);

        struct sigwalk_capture_reader *reader;
        ASSERT_EQ(sigwalk_reader_open(text_of("%s/%s", scratch_dir(), unit), &reader, NULL, 0), 0);
        ASSERT_STREQ(sigwalk_reader_next(reader)->unit, unit);
        sigwalk_reader_close(reader);
    }
    ASSERT_CONTAINS(RUN_OK("sigwalk report --value heap requests"), "12,345 requests of heap");
    ASSERT_CONTAINS(run("sigwalk report bytes requests").err, "heap in both bytes and requests");
    ASSERT_CONTAINS(run("sigwalk diff --value heap bytes requests").err, "shares are compared");
}
