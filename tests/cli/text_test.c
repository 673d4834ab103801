/* What makes a text report lead with the answer. */
#include "made_capture.h"
#include "stacks.h"

#include <string.h>

static const char *squeezed(const char *flags)
{
    return RUN_OK("set -o pipefail; sigwalk report %s | tr -s ' '", flags);
}

TEST(callers, count_each_stack_once_for_each_neighbour)
{
    RUN_OK("printf 'main;a.f;a.f;a.f;g 10\\nmain;h;a.f 20\\na.f;g;a.f;g 30\\nmain 40\\n' >in");
    ASSERT_STREQ(squeezed("in --callers f"),
                 "Total: 100 in all\n\n Total Function\n 60.00% 60 a.f\n\n"
                 " Total Callers\n 30.00% 30 [root]\n 30.00% 30 g\n 20.00% 20 h\n 10.00% 10 a.f\n"
                 " 10.00% 10 main\n\n"
                 " Total Callees\n 40.00% 40 g\n 20.00% 20 [self]\n 10.00% 10 a.f\n");
    ASSERT_CONTAINS(run("sigwalk report in --callers mian").err, "the nearest are main");
    ASSERT_CONTAINS(run("sigwalk report in --callers f -f tree").err, "no effect on the tree");
}

TEST(callers, take_a_name_without_its_template_arguments)
{
    RUN_OK("printf 'ns::Map<a::B, int>::find<char> 1\\nx::get 1\\ny::get 1\\n' >in");
    ASSERT_CONTAINS(squeezed("in --callers Map::find"), " 1 ns::Map<a::B, int>::find<char>\n");
    ASSERT_CONTAINS(run("sigwalk report in --callers get").err, "ends 2 names");
}

static const char *top_row_of_sleep(const char *stack)
{
    RUN_OK("rm -f sigwalk.data");
    struct made *made = made_open("sigwalk.data", 10, "app", 0);
    made->runtime = "HotSpot";
    made_metric(made, "off-cpu", "nanoseconds", MS);
    made_sample(made, made_native(made, made_stack(made, stack), 0, 64, 0), 0, 5 * MS);
    made_close(made);
    return squeezed("-n 1 | sed -n 5p");
}

TEST(sleep, is_shown_at_the_innermost_method_of_the_programs_own)
{
    ASSERT_STREQ(top_row_of_sleep("java.lang.Thread.run a.B.run a.B.take jdk.Unsafe.park"),
                 "100.00% 5.0 ms 100.00% 5.0 ms 0 5.0 ms a.B.take [interpreted]\n");
    ASSERT_CONTAINS(squeezed(""), " 0.00% 0 100.00% 5.0 ms 0 5.0 ms jdk.Unsafe.park");
    ASSERT_CONTAINS(top_row_of_sleep("java.Thread.run java.Queue.take sun.misc.Unsafe.park"),
                    "Queue.take");
}

TEST(sleep, is_shown_above_libc_and_the_cxx_library)
{
    RUN_OK(
        "printf '#include <thread>\\n__attribute__((noinline)) void nap() {"
        "std::this_thread::sleep_for(std::chrono::milliseconds(400)); }\\n"
        "int main() { nap(); }' | g++ -g -O1 -x c++ - -o app && sigwalk record -e wall -- ./app");
    ASSERT_TRUE(
        text_matches(squeezed("--value off-cpu -X unsampled | sed -n 5p"), " nap \\(app\\)"));
}

static const char *fitted(const char *name, int room)
{
    write_file("in", text_of("%s 1\n", name), strlen(name) + 3);
    return RUN_OK("sigwalk report in --width %d | tail -1 | cut -c 41- | tr -d '\\n'", 40 + room);
}

TEST(width, takes_template_arguments_first_and_then_the_start)
{
    const char *name = "std::map<std::pair<int, long>, std::less<void> >::operator<";
    ASSERT_STREQ(fitted(name, 59), name);
    ASSERT_STREQ(fitted(name, 58), "std::map<std::pair<..>, std::less<..> >::operator<");
    ASSERT_STREQ(fitted(name, 30), "std::map<..>::operator<");
    ASSERT_STREQ(fitted(name, 20), "..map<..>::operator<");
    ASSERT_STREQ(fitted("<Vec<some::long::Type> as Drop>::drop", 30), "<Vec<..> as Drop>::drop");
    ASSERT_STREQ(fitted("com.example.Größe.<init>", 14), "..Größe.<init>");
}

TEST(width, is_the_terminals)
{
    require_program("script");
    RUN_OK("printf 'a%%0200d;%%.0s' $(seq 30) >in; echo 'z 1' >>in");
    const char *widest = "| tr -d '\\r' | wc -L";
    ASSERT_STREQ(RUN_OK("script -qec 'stty cols 100; sigwalk report in; sigwalk report in -f tree'"
                        " /dev/null %s",
                        widest),
                 "100\n");
    ASSERT_STREQ(RUN_OK("sigwalk report in %s", widest), "241\n");
}

TEST(signatures, tell_overloads_apart)
{
    RUN_OK("echo 'namespace n { void f(int) {} void f(const char *) {} }' |"
           "g++ -shared -x c++ - -o lib.so");
    struct made *made = made_open("sigwalk.data", 10, "app", 0);
    uint32_t module = made_module(made, "lib.so");
    made_sample(made, made_native(made, 0, module, address_of("lib.so", "_ZN1n1fEi"), 1), 0, 1);
    made_sample(made, made_native(made, 0, module, address_of("lib.so", "_ZN1n1fEPKc"), 1), 0, 2);
    made->signature = "(I[[Ljava/util/Map$Entry;[JLTop;)V";
    made_sample(made, made_stack(made, "A.g"), 0, 4);
    made->signature = NULL;
    made_sample(made, made_stack(made, "A.g"), 0, 8);
    made_close(made);
    ASSERT_STREQ(RUN_OK("sigwalk report -f collapsed"), "A.g 12\nn::f 3\n");
    ASSERT_STREQ(RUN_OK("sigwalk report -f collapsed --signatures"),
                 "A.g() 8\nA.g(int, Map$Entry[][], long[], Top) 4\nn::f(char const*) 2\n"
                 "n::f(int) 1\n");
    ASSERT_CONTAINS(RUN_OK("sigwalk annotate --signatures 'f(int)'"), "n::f(int)");
}
