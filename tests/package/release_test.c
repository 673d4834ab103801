/* Programs built against release 0.1 run on today's libraries. release-0.1/ is a frozen copy of
 * that release's headers, examples and exported names: never edit it. */
#include "stacks.h"

#define RELEASE "$SOURCE/tests/package/release-0.1"

enum linkage { SHARED, STATIC };

/* A stand-in for the release's library, with its names, symbol version and soname. A program that
 * is linked with it asks the loader for just what a program linked with the real one does. */
static void make_release_stub(const char *library)
{
    RUN_OK("echo 'SIGWALK_0.1 { global: sigwalk_*; local: *; };' >release.map && "
           "sed 's/.*/void &(void) {}/' " RELEASE "/%s.txt | cc -shared -fPIC -xc - -o stub.so "
           "-Wl,--version-script=release.map,-soname,lib%s.so.0",
           library, library);
}

static void build_program(const char *sources, const char *library, enum linkage linkage)
{
    if (linkage == SHARED)
        make_release_stub(library);
    RUN_OK("cc -O2 -g -I" RELEASE "/include " RELEASE "/%s -o program %s -pthread", sources,
           linkage == SHARED ? "stub.so -Wl,-z,now,-rpath,$BUILD/lib"
                             : text_of("$BUILD/lib/lib%s.a -ldl -lrt", library));
}

TEST(release, names_keep_their_symbol_version)
{
    RUN_OK("for library in sigwalk sigwalk-reader; do "
           "nm -D --defined-only $BUILD/lib/lib$library.so | "
           "sed -nE 's/.* (\\w+)@@?SIGWALK_0\\.1$/\\1/p' | sort >found && "
           "sort " RELEASE "/$library.txt | comm -23 - found | diff /dev/null - || exit; done");
}

TEST(release, walker_runs)
{
    for (enum linkage linkage = SHARED; linkage <= STATIC; linkage++) {
        build_program("walker.c", "sigwalk", linkage);
        const char *out = RUN_OK("./program");
        ASSERT_MSG(text_matches(out, "(?s)^here: \\d+ frames, root\n  program\\+.*"
                                     "interrupted(: \\d+ frames, root\n.*)copied\\1$"),
                   "%s", out);
    }
}

TEST(release, sampler_calls_back)
{
    for (enum linkage linkage = SHARED; linkage <= STATIC; linkage++) {
        build_program("sampler.c", "sigwalk", linkage);
        const char *out = RUN_OK("./program");
        ASSERT_MSG(text_matches(out, "search: [1-9].*\ncheckout: [1-9]"), "%s", out);
    }
}

#ifdef __x86_64__
TEST(release, plug_in_gives_its_frames)
{
    for (enum linkage linkage = SHARED; linkage <= STATIC; linkage++) {
        build_program("tiny_vm/*.c", "sigwalk", linkage);
        const char *out = RUN_OK("./program");
        ASSERT_MSG(text_matches(out, "^(root( C)+ interpreted:start@0( C)+ compiled:outer@0) "
                                     "interpreted:inner@0 C C\n"
                                     "\\1 interpreted:inner@1( C)+ compiled:leaf@0\\? C C\n$"),
                   "%s", out);
    }
    ASSERT_CONTAINS(RUN_OK("./program vm.data >/dev/null && sigwalk report -f collapsed vm.data"),
                    ";script.outer;script.inner");
}
#endif

TEST(release, reader_reads_a_new_capture)
{
    RUN_OK("cc -O2 -g -I" RELEASE "/include $SOURCE/tests/package/consumer/embed.c -o embed "
           "-L$BUILD/lib -lsigwalk -Wl,-rpath,$BUILD/lib && ./embed");
    build_program("reading.c", "sigwalk-reader", SHARED);
    const char *out = RUN_OK("./program embed.data");
    ASSERT_MSG(text_matches(out, "(?s)[1-9]\\d* nanoseconds of cpu in embed\n"
                                 ".*    embedded_work at \\S*embed.c:\\d+\n    main at "),
               "%s", out);
}
