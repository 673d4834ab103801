/* Allocations and waits, in each report. */
#include "browser.h"
#include "made_capture.h"
#include "stacks.h"

#define MB (UINT64_C(1) << 20)

#define ASSERT_MATCHES(text, pattern)                                                              \
    ASSERT_MSG(text_matches(text, pattern), "no %s in:\n%.4000s", pattern, text)

static void choose(struct made *made, const char *name, const char *unit)
{
    made_metric(made, name, unit, 1000);
    made_context(made, SIGWALK_SAMPLE_TAKEN, 7, "main", (const char *[]){NULL});
}

static void choose_live(struct made *made, const char *name)
{
    chunk_begin_record(&made->chunk, RECORD_LIVE_METRIC);
    chunk_put_number(&made->chunk, made->metric = ++made->last_id);
    chunk_put_string(&made->chunk, name);
    chunk_put_string(&made->chunk, "bytes");
    chunk_put_number(&made->chunk, 1000);
    chunk_put_number(&made->chunk, made->metric);
    chunk_end_record(&made->chunk);
    made_context(made, SIGWALK_SAMPLE_TAKEN, 7, "main", (const char *[]){NULL});
}

static uint32_t with_leaf(struct made *made, const char *stack, const char *leaf)
{
    uint32_t callers = made_stack(made, stack), name = ++made->last_id;
    const char *texts[] = {"", leaf, "", ""};
    chunk_begin_record(&made->chunk, RECORD_NAME);
    chunk_put_number(&made->chunk, name);
    for (size_t i = 0; i < 4; i++)
        chunk_put_string(&made->chunk, texts[i]);
    chunk_end_record(&made->chunk);
    made_numbers(made, RECORD_STACK,
                 (uint64_t[]){++made->last_id, callers, 1, SIGWALK_FRAME_STUB, name, 1, 0}, 7);
    return made->last_id;
}

static void add_block(struct made *made, uint64_t id, uint32_t node, uint64_t ms, uint64_t weight)
{
    made_numbers(made, RECORD_BLOCK, (uint64_t[]){id, made->context, node, 2000 * ms, weight, 16},
                 6);
}

static void change_block(struct made *made, uint64_t id, uint64_t ms, uint64_t weight)
{
    made_numbers(made, RECORD_BLOCK_CHANGE, (uint64_t[]){id, made->metric, 1000 * ms, weight}, 4);
}

/* Of three objects, one survives a collection, one does not, and one meets none. */
static void add_java_events(struct made *made)
{
    uint32_t longs = with_leaf(made, "App.main App.cache", "long[]");
    uint32_t strings = with_leaf(made, "App.main App.parse", "java.lang.String[][]");
    choose(made, "alloc", "bytes");
    made_sample(made, longs, 100000, 4 * MB);
    made_sample(made, strings, 100000, 2 * MB);
    made_sample(made, strings, 500000, MB);
    choose_live(made, "live");
    add_block(made, 1, longs, 100, 0);
    add_block(made, 2, strings, 100, 0);
    change_block(made, 1, 200, 4 * MB);
    change_block(made, 2, 200, 0);
    add_block(made, 3, strings, 500, 0);
    choose(made, "lock", "nanoseconds");
    made_sample(made, with_leaf(made, "App.main App.put", "java.lang.Object"), 300000, 30 * MS);
    made_sample(
        made,
        with_leaf(made, "App.main App.get", "java.util.concurrent.locks.ReentrantLock$NonfairSync"),
        400000, 20 * MS);
}

static void write_capture(const char *file, bool has_java)
{
    struct made *made = made_open(file, 7, "/bin/java", 0);
    made_sample(made, made_stack(made, "App.main App.work"), 0, 10 * MS);
    if (has_java)
        add_java_events(made);
    uint32_t kept = made_stack(made, "App.main Zip.open"),
             freed = made_stack(made, "App.main Zip.read");
    choose(made, "nativemem", "bytes");
    made_numbers(made, RECORD_AMOUNT, (uint64_t[]){16, 1}, 2);
    made_sample(made, kept, 100000, 8 * MB);
    made_numbers(made, RECORD_AMOUNT, (uint64_t[]){16, 2}, 2);
    made_sample(made, freed, 200000, 16 * MB);
    choose_live(made, "nativelive");
    add_block(made, 1, kept, 100, 8 * MB);
    add_block(made, 2, freed, 200, 16 * MB);
    change_block(made, 2, 300, 0);
    choose(made, "nativelock", "nanoseconds");
    made_sample(made, with_leaf(made, "App.main Zip.read", "pthread_mutex_t"), 600000, 5 * MS);
    made_close(made);
}

TEST(metrics, tables_and_trees_have_their_units)
{
    write_capture("sigwalk.data", true);
    struct outcome usual = run("sigwalk report");
    ASSERT_CONTAINS(usual.out, "10.0 ms of cpu time");
    ASSERT_CONTAINS(usual.err, "leaves out alloc, live, lock, nativemem, nativelive, nativelock;");
    ASSERT_MATCHES(RUN_OK("sigwalk report --value alloc"), "4.0 MiB +long\\[\\]");
    ASSERT_MATCHES(RUN_OK("sigwalk report --value lock -f tree"), "30.0 ms .*java.lang.Object");
    ASSERT_STREQ(RUN_OK("sigwalk report --value live -f collapsed"),
                 "App.main;App.cache;long[] 4194304\n");
    ASSERT_CONTAINS(RUN_OK("sigwalk report --value nativelive"),
                    "Peak:    24.0 MiB; --to 0.200001s");
    ASSERT_CONTAINS(RUN_OK("sigwalk report --value nativelive -X Zip.open"), "Peak:    16.0 MiB");
    ASSERT_STREQ(RUN_OK("sigwalk report --value nativelive -f collapsed --from 150ms --to 250ms"),
                 "App.main;Zip.read 16777216\n");
    ASSERT_MATCHES(RUN_OK("sigwalk stats --json"), "\"peak\": 25165824");
}

TEST(metrics, pprof_has_the_names_of_go)
{
    require_program("go");
    const char *raw =
        "sigwalk report -o out.pb.gz --value nativelive && go tool pprof -raw out.pb.gz";
    write_capture("sigwalk.data", false);
    ASSERT_CONTAINS(RUN_OK("%s", raw),
                    " alloc_space/bytes inuse_space/bytes[dflt] delay/nanoseconds");
    ASSERT_MATCHES(RUN_OK("go tool pprof -top -alloc_space out.pb.gz"), "16MB .* Zip.read");
    RUN_OK("rm sigwalk.data");
    write_capture("sigwalk.data", true);
    ASSERT_CONTAINS(
        RUN_OK("%s", raw),
        " alloc_space/bytes inuse_space/bytes delay/nanoseconds native_alloc_space/bytes "
        "native_inuse_space/bytes[dflt] native_delay/nanoseconds");
}

TEST(metrics, jfr_has_the_events_that_readers_know)
{
    require_program("jfr");
    write_capture("sigwalk.data", true);
    const char *events =
        RUN_OK("sigwalk report -o out.jfr && jfr print out.jfr | tr -s ' \\n' ' '");
    const char *patterns[] = {
        "jdk.ObjectAllocationSample {[^}]*= long\\[\\] [^}]*weight = 4.0 MB[^}]*\\[ App.cache\\(",
        "jdk.ObjectAllocationSample {[^}]*= java.lang.String\\[\\]\\[\\] ",
        "profiler.LiveObject {[^}]*= long\\[\\] [^}]*allocationSize = 4.0 MB",
        "jdk.JavaMonitorEnter {[^}]*duration = 30.0+ ms monitorClass = java.lang.Object ",
        "jdk.ThreadPark {[^}]*duration = 20.0+ ms parkedClass = \\S*ReentrantLock.NonfairSync ",
        "profiler.Malloc {[^}]*address = (\\d+) size = 16.0 MB.*profiler.Free {[^}]*address = \\1 ",
        "profiler.NativeLock {[^}]*duration = 5.0+ ms"};
    for (size_t i = 0; i < sizeof patterns / sizeof patterns[0]; i++)
        ASSERT_MATCHES(events, patterns[i]);
    ASSERT_MATCHES(RUN_OK("jfr summary out.jfr"), "jdk.ExecutionSample +1 ");
}

TEST(metrics, the_page_has_a_menu_of_them_and_live_bytes_over_time)
{
    write_capture("sigwalk.data", true);
    RUN_OK("sigwalk report -o page.html");
    use_page("chromium", "metrics");
}
