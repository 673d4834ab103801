/* What a release exports, it exports for ever. A new name goes into a list under exports/. */
#include "shell.h"

static void check_exports(const char *nm_flags, const char *library, const char *lists)
{
    RUN_OK(
        "nm %s --defined-only $BUILD/lib/%s |"
        "awk 'NF == 3 && $2 != \"A\" { sub(/@.*/, \"\", $3); print $3 }' | LC_ALL=C sort >found &&"
        "(cd $SOURCE/tests/package/exports && LC_ALL=C sort %s) | diff - found",
        nm_flags, library, lists);
}

TEST(exports, of_the_library)
{
    check_exports("-D", "libsigwalk.so", "sigwalk.txt");
    check_exports("-g", "libsigwalk.a", "sigwalk.txt");
}

TEST(exports, of_the_reader)
{
    check_exports("-D", "libsigwalk-reader.so", "reader.txt");
    check_exports("-g", "libsigwalk-reader.a", "reader.txt");
}

TEST(exports, of_the_agent)
{
    check_exports("-D", "libsigwalk-agent.so", "sigwalk.txt agent.txt");
}

TEST(exports, carry_a_version)
{
    ASSERT_CONTAINS(RUN_OK("nm -D $BUILD/lib/libsigwalk.so"), " sigwalk_backtrace@@SIGWALK_0.1\n");
    ASSERT_CONTAINS(RUN_OK("nm -D $BUILD/lib/libsigwalk-reader.so"), "@@SIGWALK_0.1\n");
}

/* Else a host that embeds the library would run two samplers. */
TEST(exports, of_the_agent_stand_in_for_the_library)
{
    RUN_OK("cc -I$SOURCE/include $SOURCE/tests/package/consumer/embed.c -o embed "
           "-L$BUILD/lib -lsigwalk -Wl,-rpath,$BUILD/lib");
    const char *bindings = run("LD_DEBUG=bindings LD_PRELOAD=$AGENT ./embed").err;
    ASSERT_CONTAINS(bindings, "libsigwalk-agent.so [0]: normal symbol `sigwalk_start'");
}
