/* Captures of many programs, threads and languages, for the scenarios in node/scenarios/. */
#include "browser.h"
#include "made_capture.h"

#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Two programs that each have a main, and the source of one. */
static void make_programs(void)
{
    RUN_OK("printf 'int lex(void)\\n{ return 1 < 2; }\\nint main(void)\\n{ return lex(); }' >cc.c;"
           "echo 'int main(void) { return 0; }' >ld.c; touch -d @1600000000 cc.c;"
           "cc -g cc.c -o cc1 && cc ld.c -o ld");
}

static uint32_t native(struct made *made, uint32_t parent, const char *program, const char *name)
{
    enum { PAST_PROLOGUE = 4 };
    return made_native(made, parent, made_module(made, program),
                       address_of(program, name) + PAST_PROLOGUE, SIGWALK_FRAME_INTERRUPTED);
}

static uint32_t in_kernel(struct made *made, uint32_t parent)
{
    chunk_begin_record(&made->chunk, RECORD_MODULE);
    chunk_put_number(&made->chunk, ++made->last_id);
    chunk_put_string(&made->chunk, "[kernel]");
    for (int field = 0; field < 6; field++)
        chunk_put_number(&made->chunk, 0);
    chunk_end_record(&made->chunk);
    return made_native(made, parent, made->last_id, 0x1000, SIGWALK_FRAME_INTERRUPTED);
}

/* Samples that fill the time between two moments. */
static void keep_busy(struct made *made, uint32_t node, uint64_t from_ms, uint64_t to_ms)
{
    for (uint64_t ms = from_ms + 10; ms <= to_ms; ms += 10)
        made_sample(made, node, 1000 * ms - 1, 10 * MS);
}

static void name_thread(struct made *made, uint32_t tid, const char *name)
{
    made_context(made, SIGWALK_SAMPLE_TAKEN, tid, name, NULL);
}

/* From 4 s, main runs for 3 s, then three GC threads for 200 ms each, then a compiler for 400 ms.
 * A hundred idle threads end with 5 ms of unsampled time each. */
static void add_javac(void)
{
    struct made *made = made_open("sigwalk.data", 40, "javac", 0);
    made->runtime = "HotSpot";
    uint32_t main = made_stack(made, "Main.main"), deep = main;
    for (int depth = 2; depth <= 60; depth++)
        deep =
            made_method(made, deep, text_of("Attr.visit%d", depth), SIGWALK_FRAME_OPTIMIZED, 0, 1);
    const char *parse = "com.sun.tools.javac.parser.JavacParser.classOrRecordOrInterface";
    keep_busy(made, made_method(made, main, parse, SIGWALK_FRAME_INTERPRETED, 0, 5), 4000, 4100);
    keep_busy(made, made_method(made, main, parse, SIGWALK_FRAME_BASELINE, 1, 6), 4100, 5000);
    keep_busy(made, deep, 5000, 7000);
    for (uint32_t i = 0; i < 3; i++) {
        name_thread(made, 41 + i, text_of("GC Thread#%u", i));
        keep_busy(made, made_stack(made, "Heap.collect"), 7000 + 200 * i, 7200 + 200 * i);
    }
    name_thread(made, 44, "C2 CompilerThread0");
    keep_busy(made, made_stack(made, "Jit.compile"), 7600, 8000);
    for (uint32_t i = 0; i < 100; i++) {
        made_context(made, SIGWALK_SAMPLE_UNSAMPLED, 100 + i, text_of("idle-%u", i), NULL);
        made_sample(made, 0, 7999999, 5 * MS);
    }
    made_close(made);
}

/* A build of 8 s. Three cc1 run for 1 s each, then ld for 500 ms, then javac. At its end, make
 * accounts for 2 s of unsampled time. */
static void write_build(void)
{
    make_programs();
    struct made *made = made_open("sigwalk.data", 10, "make", 0);
    made_context(made, SIGWALK_SAMPLE_UNSAMPLED, 0, "", NULL);
    made_sample(made, 0, 7999999, 2000 * MS);
    made_close(made);
    for (uint64_t i = 0; i < 3; i++) {
        made = made_open("sigwalk.data", 20 + i, "cc1", 0);
        keep_busy(made, native(made, native(made, 0, "cc1", "main"), "cc1", "lex"), 1000 * i,
                  1000 * i + 1000);
        made_close(made);
    }
    made = made_open("sigwalk.data", 30, "ld", 0);
    keep_busy(made, native(made, 0, "ld", "main"), 3000, 3500);
    made_close(made);
    add_javac();
    RUN_OK("sigwalk report -o page.html");
}

TEST(page, leads_to_the_answer_in_a_build)
{
    write_build();
    RUN_OK("sigwalk report -p javac --from 5s -o cut.html");
    use_page("chromium", "programs pools typedRange load heatMap saysWhatWasApplied "
                         "zoomStays deepZoom readableNames sourceLines frameMenu keysAfterClicks "
                         "address oddAddress");
}

TEST(page, keeps_its_view_in_its_address_in_firefox)
{
    write_build();
    use_page("firefox-esr", "address");
}

TEST(page, colours_each_language_and_maps_a_large_capture)
{
    make_programs();
    struct made *made = made_open("sigwalk.data", 7, "server", 0);
    static const char *const runtimes[] = {"HotSpot", "CPython", "Go", "V8"};
    uint32_t node = native(made, 0, "ld", "main");
    for (size_t i = 0; i < COUNT_OF(runtimes); i++) {
        made->runtime = runtimes[i];
        node = made_method(made, node, text_of("app.f%zu", i), SIGWALK_FRAME_OPTIMIZED, 0, 1);
    }
    keep_busy(made, in_kernel(made, node), 0, 100);
    made_close(made);
    RUN_OK("sigwalk report -o page.html");

    /* Over a million samples: 100 s that are busy in the first half of each second. */
    made = made_open("long.data", 7, "server", 0);
    node = made_stack(made, "App.main");
    for (uint64_t us = 0; us < 100000000; us += 40)
        if (us % 1000000 < 500000)
            made_sample(made, node, us, 40000);
    made_close(made);
    RUN_OK("sigwalk report long.data -o long.html");
    use_page("chromium", "languages longHeatMap");
}

static unsigned below(unsigned bound)
{
    return (unsigned)random() % bound;
}

/* Few names, so that stacks recurse and share their frames. */
static uint32_t add_random_frame(struct made *made, uint32_t parent, const uint32_t *modules,
                                 const uint64_t *addresses)
{
    static const char *const methods[][2] = {
        {"HotSpot", "App.run"},   {"HotSpot", "App.parse"}, {"HotSpot", "java.lang.Object.wait"},
        {"CPython", "train.fit"}, {"Go", "main.serve"},     {"V8", "web.render"}};
    unsigned choice = below(COUNT_OF(methods) + 3);
    if (choice < 3)
        return made_native(made, parent, modules[choice / 2], addresses[choice],
                           SIGWALK_FRAME_INTERRUPTED);
    static const enum sigwalk_frame_kind kinds[] = {SIGWALK_FRAME_INTERPRETED,
                                                    SIGWALK_FRAME_BASELINE, SIGWALK_FRAME_OPTIMIZED,
                                                    SIGWALK_FRAME_INLINED};
    made->runtime = methods[choice - 3][0];
    unsigned line = 10 * choice + below(3);
    return made_method(made, parent, methods[choice - 3][1], kinds[below(COUNT_OF(kinds))],
                       (int)line, line);
}

static void write_random_capture(const char *file)
{
    static const char *const programs[] = {"server", "server", "batch", "cron"};
    static const char *const threads[] = {"main", "worker-1", "worker-2", "io 7", "io 12"};
    static const char *const metrics[][2] = {
        {"cpu", "nanoseconds"}, {"off-cpu", "nanoseconds"}, {"alloc", "bytes"}};
    const uint64_t addresses[] = {address_of("cc1", "main"), address_of("cc1", "lex"),
                                  address_of("ld", "main")};
    for (uint32_t process = 0; process < COUNT_OF(programs); process++) {
        uint32_t pid = 100 * (process + 1);
        struct made *made = made_open(file, pid, programs[process], 0);
        const uint32_t modules[] = {made_module(made, "cc1"), made_module(made, "ld")};
        uint32_t nodes[40] = {0, made_truncation(made, "no_cfi")};
        for (unsigned i = 2; i < COUNT_OF(nodes); i++)
            nodes[i] = add_random_frame(made, nodes[below(i)], modules, addresses);
        for (size_t metric = 0; metric < COUNT_OF(metrics); metric++) {
            made_metric(made, metrics[metric][0], metrics[metric][1], 10 * MS);
            for (uint32_t thread = 0; thread < COUNT_OF(threads); thread++) {
                name_thread(made, pid + thread, threads[thread]);
                /* Many fall on the very edge of a range. */
                for (uint64_t ms = below(200); ms < 4000; ms += below(200))
                    made_sample(made, nodes[1 + below(COUNT_OF(nodes) - 1)], 1000 * ms,
                                1 + below(20 * MS));
            }
            made_context(made, SIGWALK_SAMPLE_UNSAMPLED, 0, "", NULL);
            if (metric == 0)
                made_sample(made, 0, 4000500, below(100 * MS));
        }
        made_close(made);
    }
}

TEST(page, has_the_figures_of_the_command_line_under_random_filters)
{
    srandom(18);
    make_programs();
    write_random_capture("sigwalk.data");
    write_random_capture("after.data");
    RUN_OK("sigwalk report -o page.html");
    use_page("chromium", "filtersAgree flagsAgree diffsAgree");
}

TEST(page, leaves_source_out_on_request)
{
    make_programs();
    struct made *made = made_open("sigwalk.data", 7, "cc1", 0);
    keep_busy(made, native(made, 0, text_of("%s/cc1", scratch_dir()), "lex"), 0, 100);
    made_close(made);
    ASSERT_CONTAINS(RUN_OK("sigwalk report -f html"), "{ return 1 ");
    ASSERT_LACKS(RUN_OK("sigwalk report -f html --no-source"), "{ return 1 ");
    ASSERT_CONTAINS(run("sigwalk report --no-source").err, "has no effect on the text format");
}
