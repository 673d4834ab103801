#include "figures.h"

#include <stdlib.h>

#define HEAP BIN "heap " OBJECTS_LIBRARY

/* The same options by the two ways to the capture: a collector, and the writer thread. */
static const char *const ways[] = {"sigwalk record -e nativemem %s -- " BIN "lives %s",
                                   "SIGWALK_OPTIONS=$(echo nativemem %s | sed 's/ -o /,file=/; s/ "
                                   "--/,/g; s/ /=/g') LD_PRELOAD=$AGENT " BIN "lives %s"};

static struct outcome live(size_t way, const char *flags, const char *life)
{
    return run(ways[way], flags, life);
}

TEST(nativemem, each_site_is_within_five_percent)
{
    assert_figures(RUN_OK("sigwalk record -e cpu,nativemem -- " HEAP));
    const char *stacks = RUN_OK("sigwalk report -f collapsed --value nativemem");
    ASSERT_SHARE(stacks, "^_start;.*;main;", 0.99);
    ASSERT_CONTAINS(stacks, ";main;by_malloc ");
    ASSERT_CONTAINS(stacks, ";inside_libc;strdup ");
    ASSERT_CONTAINS(stacks, ";by_new ");
    ASSERT_SHARE(RUN_OK("sigwalk report -f collapsed"), ";main;", 0.5);
}

TEST(nativemem, diff_and_annotate_count_bytes)
{
    RUN_OK("sigwalk record -e nativemem -o a -- " BIN
           "lives none && sigwalk record -e nativemem -o b -- " BIN "lives fork");
    ASSERT_TRUE(text_matches(RUN_OK("sigwalk diff --value nativelive a b"), "\\+8.0 MiB.* late"));
    ASSERT_TRUE(
        text_matches(RUN_OK("sigwalk annotate --value nativelive late b"), "8.0 MiB.*return kept"));
}

TEST(nativemem, works_under_plain_preloading)
{
    assert_figures(RUN_OK("SIGWALK_OPTIONS=nativemem=256k LD_PRELOAD=$AGENT " HEAP));
}

static void check_allocator(const void *library)
{
    struct outcome outcome = run("LD_PRELOAD=%s /bin/true", (const char *)library);
    if (*outcome.err)
        SKIP("this machine lacks %s", (const char *)library);
    assert_figures(
        RUN_OK("sigwalk record -e nativemem -- sh -c 'LD_PRELOAD=$LD_PRELOAD:%s exec '" HEAP,
               (const char *)library));
    ASSERT_LT(weight_in("--value nativemem", ""), 5400 * MB);
}

BEFORE_TESTS static void register_allocators(void)
{
    test_register("nativemem", "in_jemalloc", check_allocator, "libjemalloc.so.2", __FILE__,
                  __LINE__);
    test_register("nativemem", "in_tcmalloc", check_allocator, "libtcmalloc_minimal.so.4", __FILE__,
                  __LINE__);
    test_register("nativemem", "in_mimalloc", check_allocator, "libmimalloc.so", __FILE__,
                  __LINE__);
}

TEST(nativemem, works_however_the_program_is_linked)
{
    const char *flags[] = {"-no-pie -fno-pic", "-fno-plt -Wl,-z,now,-z,relro",
                           "-Wl,--hash-style=sysv,-z,lazy"};
    for (size_t i = 0; i < sizeof flags / sizeof flags[0]; i++)
        assert_figures(
            RUN_OK("cc -O1 -fno-builtin -D_GNU_SOURCE %s $SOURCE/tests/memory/programs/heap.c "
                   "-pthread -ldl && sigwalk record -e nativemem -- ./a.out",
                   flags[i]));
}

TEST(nativemem, a_child_has_only_its_own_blocks)
{
    for (size_t way = 0; way < 2; way++) {
        ASSERT_EQ(live(way, "", "fork").status, 0);
        ASSERT_EQ(weight_in("--value nativelive", ";early$"), 32 * MB);
        ASSERT_EQ(weight_in("--value nativelive", ";late$"), 8 * MB);
    }
}

TEST(nativemem, blocks_are_followed_past_an_exec_that_fails)
{
    for (size_t way = 0; way < 2; way++) {
        ASSERT_EQ(live(way, "", "exec").status, 0);
        ASSERT_EQ(weight_in("--value nativelive", ";(early|late)$"), 8 * MB);
    }
}

TEST(nativemem, what_was_live_outlasts_sigkill)
{
    for (size_t way = 0; way < 2; way++) {
        ASSERT_EQ(live(way, "", "kill").status, 137);
        ASSERT_EQ(weight_in("--value nativelive", ";(early|passing)$"), 32 * MB);
        ASSERT_EQ(weight_in("--value nativemem", ";(early|passing)$"), 96 * MB);
    }
}

TEST(nativemem, the_peak_is_shown_and_can_be_looked_at)
{
    ASSERT_EQ(live(0, "", "peak").status, 0);
    ASSERT_EQ(weight_in("--value nativelive", ";(early|passing|late)$"), 40 * MB);
    ASSERT_TRUE(text_matches(RUN_OK("sigwalk report --value nativelive"), "Peak: +288\\.\\d MiB"));
    const char *to = "$(sigwalk report --value nativelive | grep -o -- '--to [0-9.]*s')";
    ASSERT_EQ(weight_in(text_of("--value nativelive %s", to), ";(early|passing|late)$"), 288 * MB);
}

TEST(nativemem, each_file_of_a_loop_stands_alone_and_they_merge)
{
    for (size_t way = 0; way < 2; way++) {
        RUN_OK("rm -f *.data");
        ASSERT_EQ(live(way, "--loop 200ms -o turn-%n.data", "peak").status, 0);
        ASSERT_EQ(weight_in("--value nativelive $(ls -v *.data | sed -n 3p)", ";early$"), 32 * MB);
        ASSERT_EQ(
            weight_in("--value nativelive $(ls -v *.data | tail -n 1)", ";(early|passing|late)$"),
            40 * MB);
        ASSERT_EQ(weight_in("--value nativelive $(ls -r *.data)", ";(early|passing|late)$"),
                  40 * MB);
        ASSERT_EQ(weight_in("--value nativemem *.data", ";(early|passing|late)$"), 296 * MB);
        ASSERT_TRUE(text_matches(RUN_OK("sigwalk report --value nativelive *.data"),
                                 "Peak: +288\\.\\d MiB"));
    }
}

TEST(nativemem, its_own_time_does_not_pass_for_the_programs)
{
    RUN_OK("sigwalk record -i 4ms -e cpu --nativemem 1k -- " BIN "lives frees");
    ASSERT_SHARE(RUN_OK("sigwalk report -f collapsed"), ";passing;\\[profiler\\]$", 0.3);
}

TEST(nativemem, the_capture_grows_with_samples_and_not_with_calls)
{
    ASSERT_EQ(live(1, "", "frees").status, 0);
    ASSERT_LT(strtol(RUN_OK("stat -c %%s sigwalk.data"), NULL, 10), 40000);
    ASSERT_EQ(weight_in("--value nativelive", ";passing$"), 0);
}

/* Each block would be sampled, which is more than the table or the queue can take. */
TEST(nativemem, past_its_limits_the_rate_falls_and_totals_hold)
{
    ASSERT_EQ(live(0, "--nativemem 1", "many").status, 0);
    ASSERT_LT(llabs(weight_in("--value nativelive", ";late$") - 64000000), 3200000);
    ASSERT_TRUE(text_matches(run("sigwalk stats").err, "lowered its rate|rate backed off"));
}

TEST(nativemem, an_allocator_that_is_linked_in_is_named)
{
    struct outcome outcome = run("sigwalk record -e cpu,nativemem -- " BIN "own_allocator");
    ASSERT_STREQ(outcome.out, "done\n");
    ASSERT_CONTAINS(outcome.err, "memory_own_allocator has its allocator linked in");
    ASSERT_SHARE(RUN_OK("sigwalk report -f collapsed"), ";main$", 0.5);
}

TEST(nativemem, nothing_is_hooked_unless_it_is_asked_for)
{
    RUN_OK(
        "echo '#include <dlfcn.h>\n#include <stdio.h>\n#include <string.h>\n"
        "int main(int count, char **names) { Dl_info found; while (*++names)"
        " if (dladdr(dlsym(RTLD_DEFAULT, *names), &found) && strstr(found.dli_fname, \"sigwalk\"))"
        " puts(*names); }' | cc -D_GNU_SOURCE -x c - -ldl");
    const char *probe = "./a.out malloc mmap pthread_mutex_lock";
    ASSERT_STREQ(RUN_OK("sigwalk record -e nativemem -- %s", probe), "malloc\nmmap\n");
    ASSERT_STREQ(RUN_OK("sigwalk record -e nativelock -- %s", probe), "pthread_mutex_lock\n");
    ASSERT_STREQ(RUN_OK("sigwalk record -- %s", probe), "");
}

TEST(events, one_of_javas_needs_a_jvm_and_the_rest_still_record)
{
    struct outcome outcome = run("sigwalk record -e alloc,lock,nativemem -- " BIN "lives fork");
    ASSERT_CONTAINS(outcome.err, "alloc needs a JVM");
    ASSERT_CONTAINS(outcome.err, "lock needs a JVM");
    ASSERT_TRUE(text_matches(outcome.err, "40\\.\\d MiB of nativemem"));
    ASSERT_TRUE(text_matches(outcome.err, "40\\.\\d MiB of nativelive"));
}
