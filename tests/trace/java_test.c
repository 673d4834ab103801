#include "../jvm/programs.h"

#include <stdlib.h>

static const char *java(void)
{
    return java_with_programs("trace");
}

/* Sorted, and with no "Counts." or "Counts$", to keep the expected text short. */
static const char *calls(void)
{
    return RUN_OK("sigwalk report -f collapsed --value calls | sed 's/Counts[.$]//g' |"
                  " LC_ALL=C sort");
}

static const char *trace_counts(const char *options, const char *arguments)
{
    /* JDK 8's own launcher fails the JNI checks. */
    ASSERT_STREQ(RUN_OK("set -- %s; sigwalk trace --root Counts.$1 %s -- %s %s Counts \"$@\"",
                        arguments, options, java(), jdk_version() > 8 ? "-Xcheck:jni" : ""),
                 "Counts ok\n");
    return calls();
}

TEST(counts, virtual_calls_and_late_classes)
{
    ASSERT_STREQ(trace_counts("--include Counts", "virtual"), "virtual 300\n"
                                                              "virtual;Late.<clinit> 1\n"
                                                              "virtual;Late.<clinit>;leaf 1\n"
                                                              "virtual;Late.<init> 300\n"
                                                              "virtual;Shape.twice 300\n"
                                                              "virtual;Shape.twice;Late.area 300\n"
                                                              "virtual;Square.area 600\n"
                                                              "virtual;Square.area;leaf 600\n");
}

TEST(counts, recursion)
{
    ASSERT_STREQ(trace_counts("", "recursion"), "recursion 300\n"
                                                "recursion;fib 300\n"
                                                "recursion;fib;fib 600\n"
                                                "recursion;fib;fib;fib 1200\n"
                                                "recursion;fib;fib;fib;fib 600\n");
}

TEST(counts, a_recursive_root_counts_its_outer_calls)
{
    RUN_OK("sigwalk trace --root Counts.fib --calls 7 -- %s Counts hot", java());
    ASSERT_STREQ(calls(), "fib 7\nfib;fib 14\nfib;fib;fib 14\n");
}

TEST(counts, compiled_code)
{
    ASSERT_STREQ(trace_counts("", "hot"), "hot 300\n"
                                          "hot;Square.area 750000\n"
                                          "hot;Square.area;leaf 750000\n"
                                          "hot;filter 750000\n"
                                          "hot;leaf 750000\n");
}

TEST(counts, exceptions)
{
    ASSERT_STREQ(trace_counts("--exclude 'java, jdk.*:sun/'", "exceptions"),
                 "exceptions 300\n"
                 "exceptions;Derived.<init> 1200\n"
                 "exceptions;Derived.<init>;Base.<init> 900\n"
                 "exceptions;Derived.<init>;Base.<init>;fail 900\n"
                 "exceptions;Derived.<init>;fail 1800\n"
                 "exceptions;fail 300\n"
                 "exceptions;filter 300\n"
                 "exceptions;leaf 900\n"
                 "exceptions;unwind 300\n"
                 "exceptions;unwind;fail 300\n"
                 "exceptions;unwind;leaf 300\n"
                 "exceptions;unwind;unwind 300\n"
                 "exceptions;unwind;unwind;fail 300\n"
                 "exceptions;unwind;unwind;leaf 300\n");
}

TEST(counts, a_constructor_as_root_ends_when_super_throws)
{
    RUN_OK("sigwalk trace --root 'Counts.Derived.<init>' --include Counts -- %s Counts exceptions",
           java());
    ASSERT_STREQ(calls(), "Derived.<init> 1200\n"
                          "Derived.<init>;Base.<init> 900\n"
                          "Derived.<init>;Base.<init>;fail 900\n"
                          "Derived.<init>;fail 1800\n");
}

TEST(counts, lambdas_reflection_and_method_handles)
{
    ASSERT_STREQ(trace_counts("--include Counts", "indirect"),
                 "indirect 300\n"
                 "indirect;fib 300\n"
                 "indirect;filter 900\n"
                 "indirect;handled 300\n"
                 "indirect;lambda$indirect$0 900\n"
                 "indirect;lambda$indirect$0;leaf 900\n"
                 "indirect;reflected 300\n"
                 "indirect;reflected;leaf 300\n");
}

TEST(counts, library_code_without_its_intrinsics)
{
    const char *stacks = trace_counts("", "library");
    ASSERT_CONTAINS(stacks, "\nlibrary;java.util.HashMap.put 1500\n");
    ASSERT_CONTAINS(stacks, "\nlibrary;java.util.HashMap.put;java.util.HashMap.putVal;"
                            "java.util.HashMap.resize 300\n");
    ASSERT_LACKS(stacks, "Math.max");
}

TEST(counts, virtual_threads_that_move_between_carriers)
{
    if (jdk_version() < 21)
        SKIP("this JDK has no virtual threads");
    const char *stacks = trace_counts("", "parking newVirtualThreadPerTaskExecutor");
    ASSERT_CONTAINS(stacks, "parking 300\nparking;nap 600\n");
    ASSERT_CONTAINS(stacks, "\nparking;nap;leaf 600\n");
    ASSERT_LACKS(stacks, "fib");
}

TEST(counts, past_the_depth_limit_and_the_stack)
{
    RUN_OK("%s -Xss256k -agentpath:$AGENT=root=Counts.overflow,depth=3,include=Counts"
           " Counts overflow",
           java());
    ASSERT_STREQ(calls(), "[dropped] 300\n"
                          "overflow 300\n"
                          "overflow;dive 300\n"
                          "overflow;dive;dive 300\n"
                          "overflow;leaf 300\n");
}

TEST(counts, each_thread_has_its_tree)
{
    trace_counts("", "recursion");
    ASSERT_CONTAINS(RUN_OK("sigwalk report --value calls --by thread"), "pool-1-thread-3");
}

TEST(probes, spread_lazily_and_are_removed)
{
    const char *out = RUN_OK("sigwalk trace --root Lazy.root --calls 2 -- %s Lazy", java());
    ASSERT_CONTAINS(out, "changed: root\nchanged: root runs mayRun\nchanged:\n");
    ASSERT_STREQ(calls(), "Lazy.root 2\nLazy.root;Lazy.runs 2\n");
}

TEST(probes, time_is_elapsed_time)
{
    const char *out = RUN_OK("sigwalk trace --root Lazy.timed -- %s Lazy", java());
    long long nanos = atoll(RUN_OK("sigwalk report -f collapsed --value time |"
                                   " awk '/^Lazy.timed;Lazy.sleep/ { sum += $NF } END"
                                   " { printf \"%%.0f\", sum }'"));
    ASSERT_GE(nanos, 99000000);
    ASSERT_LE(nanos, json_integer(out, "elapsed"));
}

TEST(probes, a_method_too_large_is_listed_and_looked_through)
{
    /* Each statement is 3 bytes, and the limit is 65,535. */
    struct outcome outcome = run(
        "{ echo 'class Big { static void leaf() {} static void big() {';"
        " yes 'leaf();' | head -21844; echo '} public static void main(String[] a) { big(); } }';"
        " } >Big.java; '%1$s/bin/javac' Big.java; sigwalk trace --root Big.main -- '%1$s/bin/java'"
        " Big",
        jdk_home());
    ASSERT_CONTAINS(outcome.err, "Big.big(), because it would be too large");
    ASSERT_STREQ(calls(), "Big.main 1\nBig.main;Big.leaf 21844\n");
}

TEST(attach, traces_again_and_again)
{
    RUN_OK("%s sigwalk trace --root Server.serve -p $pid -d 100ms || true;"
           " sigwalk trace --root Server.step -p $pid --calls 1;"
           " sigwalk trace --root Server.serve -p $pid --calls 5 -d 1h; " STOP_SERVER,
           start_server(text_of("%s Server", java_with_programs("jvm"))));
    ASSERT_STREQ(calls(), "Server.serve 5\nServer.serve;Server.step 5000\n");
    ASSERT_STREQ(read_file("server.out", NULL), "Server ok\n");
}

TEST(attach, refuses_a_wrong_root_at_once)
{
    struct outcome outcome = run("%s sigwalk trace --root Server.serv -p $pid -d 1h",
                                 start_server(text_of("%s Server", java_with_programs("jvm"))));
    ASSERT_EQ(outcome.status, 1);
    ASSERT_CONTAINS(outcome.err, "the nearest names are Server.serve()");
}

TEST(root, may_be_spelled_in_several_ways)
{
    static const char *const spellings[] = {"Lazy.unrelated(int[], String)",
                                            "Lazy#unrelated(int[],java.lang.String)",
                                            "Lazy.unrelated([ILjava/lang/String;)V", "La*.unre*"};
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++) {
        RUN_OK("sigwalk trace --root '%s' -- %s Lazy", spellings[i], java());
        ASSERT_STREQ(calls(), "Lazy.unrelated 1\n");
    }
}

TEST(root, may_be_the_end_of_a_name)
{
    RUN_OK("sigwalk trace --root Square.area -- %s Counts virtual", java());
    ASSERT_TRUE(text_matches(calls(), "^Square.area [0-9]+\n"));
    RUN_OK("sigwalk trace --root unrelated -- %s Lazy", java());
    ASSERT_STREQ(calls(), "Lazy.unrelated 1\n");
}

static void expect_complaint(const char *root, const char *complaint)
{
    struct outcome outcome = run("sigwalk trace --root '%s' -- %s Lazy", root, java());
    ASSERT_CONTAINS(outcome.out, "elapsed");
    ASSERT_CONTAINS(outcome.err, complaint);
}

TEST(root, a_bad_one_is_explained)
{
    expect_complaint("Lazy.rot", "no such method; the nearest names are Lazy.root(boolean)");
    expect_complaint("my.Lasy.root", "no such class was loaded; the nearest names are Lazy.root(");
    expect_complaint("Lazy.beyond", "never ran");
    expect_complaint("Lazy.unrelated", "is ambiguous; choose one of Lazy.unrelated(");
    expect_complaint("Bytecode.size", "it is native");
}
