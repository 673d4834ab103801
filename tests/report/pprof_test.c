#include "known_capture.h"
#include "stacks.h"

#define ASSERT_MATCHES(text, pattern)                                                              \
    ASSERT_MSG(text_matches(text, pattern), "no %s in:\n%.4000s", pattern, text)

/* What pprof prints of sigwalk.data, which it must read with no complaint. */
static const char *pprof(const char *flags)
{
    require_program("go");
    RUN_OK("sigwalk report -o out.pb.gz");
    struct outcome outcome = run("go tool pprof %s out.pb.gz", flags);
    ASSERT_MSG(outcome.status == 0, "%s", outcome.err);
    return outcome.out;
}

TEST(pprof, keeps_weights_lines_and_inlined_methods)
{
    write_known_capture((struct known_capture){0});
    const char *top = pprof("-top -unit=ms");
    ASSERT_CONTAINS(top, "Type: cpu");
    ASSERT_CONTAINS(top, "java -jar app.jar");
    ASSERT_CONTAINS(top, "Duration: 2s, Total samples = 1000ms");
    ASSERT_MATCHES(top, " 750ms .* 750ms .* java.util.HashMap.get \\(partial-inline\\)");
    ASSERT_MATCHES(top, " 200ms .* 800ms .* App.parse");
    ASSERT_MATCHES(top, " 0 .* 50ms .* \\[truncated:no_cfi\\]");
    ASSERT_MATCHES(pprof("-top -lines"), " 600ms .*HashMap.get HashMap.java:556 \\(inline\\)");
    ASSERT_CONTAINS(pprof("-top -sample_index=samples"), "Total samples = 100");
}

TEST(pprof, labels_filter)
{
    write_known_capture((struct known_capture){0});
    ASSERT_CONTAINS(pprof("-top -unit=ms -tagfocus=request=login"), "accounting for 600ms");
    ASSERT_CONTAINS(pprof("-top -unit=ms -tagfocus=thread=worker"), "accounting for 200ms");
    ASSERT_MATCHES(pprof("-tags"), "800.0+ms .*: 101");
}

TEST(pprof, holds_cpu_and_wall_time)
{
    write_known_capture((struct known_capture){.with_wall_time = true});
    ASSERT_CONTAINS(pprof("-top -unit=ms -sample_index=cpu"), "Total samples = 1000ms");
    ASSERT_CONTAINS(pprof("-top -unit=ms -sample_index=off-cpu"), "Total samples = 500ms");
    ASSERT_CONTAINS(pprof("-top -unit=ms -sample_index=wall"), "Total samples = 1500ms");
}

TEST(pprof, native_code_has_mappings_and_is_read_without_its_binary)
{
    RUN_OK("cp $BUILD/tests/bin/inlined_host . && sigwalk record -i 4ms -- ./inlined_host");
    const char *id = RUN_OK("readelf -n inlined_host | awk '/Build ID/ { printf $3 }'");
    const char *line =
        RUN_OK("awk '/the hot line/ { printf NR }' $SOURCE/tests/report/inlined_host.c");
    RUN_OK("rm inlined_host");
    ASSERT_MATCHES(pprof("-raw"),
                   text_of("Mappings\n\\d+: 0x\\w+/0x\\w+/0x0 /\\S+/inlined_host %s ", id));
    ASSERT_MATCHES(pprof("-traces"), " inner \\(inline\\)\n +outer\n +main\n");
    ASSERT_MATCHES(pprof("-top -lines"),
                   text_of(" inner \\S*inlined_host.c:%s \\(inline\\)", line));
}

TEST(pprof, names_from_collapsed_text_stay_whole)
{
    RUN_OK("printf 'main;std::vector<int>::operator[];a b (c) 7\\n' >sigwalk.data");
    const char *top = pprof("-top");
    ASSERT_MATCHES(top, " 7 .* a b \\(c\\)\n");
    ASSERT_CONTAINS(top, " std::vector<int>::operator[]\n");
}
