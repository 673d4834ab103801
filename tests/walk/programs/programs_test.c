/* The walker in programs that are built in many ways. */
#include "stacks.h"

#define HERE "$SOURCE/tests/walk/programs"
#define FLAGS "-D_GNU_SOURCE -I$SOURCE/include"
#define SHARED "-L$BUILD/lib -Wl,-rpath,$BUILD/lib -lsigwalk"
#define STATIC "$BUILD/lib/libsigwalk.a"
#define NO_CFI "-fno-asynchronous-unwind-tables -fno-unwind-tables"

static void differential(const void *compiler)
{
    RUN_OK("%s " FLAGS " " HERE "/differential.c " SHARED " -lunwind && ./a.out",
           (const char *)compiler);
}

static const struct layout {
    const char *name, *flags, *expected;
} layouts[] = {
    {"bfd", "-fuse-ld=bfd " SHARED, "3 root\n"},
    {"gold", "-fuse-ld=gold " STATIC, "3 root\n"},
    {"lld", "-fuse-ld=lld " STATIC, "3 root\n"},
    {"non_pie", "-no-pie -fno-pie " SHARED, "3 root\n"},
    {"static_", "-static " STATIC, "3 root\n"},
    {"static_pie", "-static-pie " STATIC, "3 root\n"},
    {"no_header", "-Wl,--no-eh-frame-hdr " SHARED, "3 root\n"},
    {"call_that_never_returns", "-DNEVER_RETURNS " SHARED, "3 root\n"},
    {"debug_frame_only", "-g " NO_CFI " " SHARED, "3 root guessed\n"},
    {"no_cfi", "-O0 " NO_CFI " " SHARED, "3 root guessed\n"},
    {"frame_pointers_only", "-DNEVER_RETURNS -fno-omit-frame-pointer " NO_CFI " " SHARED,
     "3 root guessed\n"},
    {"nothing_to_go_by", "-DNEVER_RETURNS " NO_CFI " " SHARED, "3 root guessed\n"},
};

static void layout(const void *argument)
{
    const struct layout *layout = argument;
    ASSERT_STREQ(RUN_OK("gcc -O2 " FLAGS " " HERE "/layout.c %s && ./a.out", layout->flags),
                 layout->expected);
}

BEFORE_TESTS static void register_tests(void)
{
    test_register("equals_libunwind", "gcc_O0", differential, "gcc -O0", __FILE__, __LINE__);
    test_register("equals_libunwind", "gcc_O2", differential, "gcc -O2", __FILE__, __LINE__);
    test_register("equals_libunwind", "clang_O0", differential, "clang -O0", __FILE__, __LINE__);
    test_register("equals_libunwind", "clang_O2", differential, "clang -O2", __FILE__, __LINE__);
    for (size_t i = 0; i < sizeof layouts / sizeof layouts[0]; i++)
        test_register("layout", layouts[i].name, layout, &layouts[i], __FILE__, __LINE__);
}

/* Two libraries whose frames differ. With a padding of SIZE, their tables' addresses do too. */
static const char *run_with_twins(const char *program, const char *build_id, const char *padding)
{
    static const char source[] =
        "const char padding[PADDING] = {1};"
        "void pass(void (*next)(void))"
        "{ volatile char frame[SIZE]; frame[0] = 0; next(); frame[1] = 0; }";
    write_file("pass.c", source, sizeof source - 1);
    RUN_OK("for size in 200 400; do gcc -O2 -shared -fPIC -Wl,--build-id=%s -DSIZE=$size "
           "-DPADDING=%s pass.c -o $size.so; done",
           build_id, padding);
    return RUN_OK("gcc -O1 " FLAGS " " HERE "/%s.c " SHARED " && ./a.out ./[24]00.so", program);
}

TEST(unloading, leaves_no_stale_rule)
{
    ASSERT_STREQ(run_with_twins("unloading", "sha1", "1"), "0 mistakes, same address\n");
}

TEST(unloading, leaves_no_stale_rule_without_build_ids)
{
    ASSERT_STREQ(run_with_twins("unloading", "none", "1"), "0 mistakes, same address\n");
}

static void swap_at_each_read(const char *build_id, const char *padding)
{
    const char *result = run_with_twins("swapping", build_id, padding);
    if (test_text_equals(result, "no seccomp\n"))
        SKIP("seccomp cannot hold a system call here; that needs Linux 5.5");
    ASSERT_STREQ(result, "0 mistakes, same address, many reads\n");
}

TEST(unloading, at_any_read_of_a_walk_leaves_nothing_wrong)
{
    swap_at_each_read("sha1", "1");
    swap_at_each_read("sha1", "SIZE");
}

TEST(unloading, at_any_read_of_a_walk_leaves_nothing_wrong_without_build_ids)
{
    swap_at_each_read("none", "1");
    swap_at_each_read("none", "SIZE");
}

TEST(headers, can_be_used_from_cxx)
{
    ASSERT_STREQ(RUN_OK("g++ -x c++ -std=c++11 -O2 -Wall -Wextra -Werror -I$SOURCE/include "
                        "-include sigwalk/sigwalk.h " HERE "/layout.c " SHARED " && ./a.out"),
                 "3 root\n");
}

TEST(handler, imports_only_what_is_signal_safe)
{
    /* None locks, allocates or touches lazily made thread-local storage. hotspot_layout is our
     * own, and only returns a pointer. The linker defines the bounds of our sections. */
    const char *extra = RUN_OK(
        "objects=$(cat $BUILD/tests/handler_objects); nm -u $objects | grep memcpy >/dev/null && "
        "comm -23 <(nm -uj $objects | sort -u) <((nm --defined-only -j $objects; printf '%%s\\n' "
        "_DYNAMIC _GLOBAL_OFFSET_TABLE_ __errno_location _dl_find_object clone getauxval "
        "hotspot_layout "
        "memcmp memcpy memmove memset pthread_getcpuclockid pthread_self strlen "
        "__{start,stop}_sigwalk_{data,decode,java,walk}) | sort -u)");
    ASSERT_STREQ(extra, "");
}

TEST(libraries, leave_an_embedder_its_control_flow_marks)
{
    ASSERT_TRUE(text_matches(RUN_OK("readelf -n " STATIC), "feature: (IBT, SHSTK|BTI, PAC)"));
}

TEST(libraries, need_only_libc_and_have_no_tls)
{
    static const char *const names[] = {"libsigwalk.so", "libsigwalk-agent.so"};
    for (size_t i = 0; i < 2; i++) {
        const char *headers = RUN_OK("readelf -ldW $BUILD/lib/%s", names[i]);
        ASSERT_CONTAINS(headers, "[libc.so.6]");
        ASSERT_FALSE(text_matches(headers, "NEEDED.*\\[(?!libc\\.so|ld-linux)"));
        ASSERT_FALSE(text_matches(headers, "(?m)^ +TLS "));
        ASSERT_CONTAINS(headers, "NOW");
    }
}
