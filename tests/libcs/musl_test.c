/* A short run on musl. `./build.sh libcs` runs every host there, and on an older glibc. */
#include "../memory/figures.h"

static const char *profile_of(const char *host)
{
    RUN_OK("musl/bin/sigwalk record -i 4ms -- musl/hosts/%s", host);
    return RUN_OK("sigwalk report -f collapsed");
}

TEST(musl, builds_and_profiles)
{
    require_program("musl-gcc");
    RUN_OK("$SOURCE/stress/libcs/build-for.sh musl musl fork_child blocked_signals big_frame &&"
           "install -D $BUILD/bin/sigwalk musl/bin/sigwalk");
    ASSERT_CONTAINS(RUN_OK("readelf -l musl/hosts/fork_child"), "ld-musl");

    const char *forked = profile_of("fork_child");
    ASSERT_SHARE(forked, "\\bmain;parent_work;burn\\b", 0.4);
    ASSERT_SHARE(forked, "\\bmain;child_work;burn\\b", 0.4);

    /* musl has no CFI, and musl-gcc links no .eh_frame_hdr. These must still reach their roots. */
    ASSERT_SHARE(profile_of("blocked_signals"), "^[^[].*;masked_worker;burn\\b", 0.35);
    ASSERT_SHARE(profile_of("big_frame"), "^[^[].*;main;huge_outer;huge_inner;burn\\b", 0.2);

    /* Its calloc and posix_memalign call other hooked functions, and must count once. */
    RUN_OK(
        "musl-gcc -O1 -g -fno-builtin -D_GNU_SOURCE -o heap $SOURCE/tests/memory/programs/heap.c");
    assert_figures(RUN_OK("musl/bin/sigwalk record -e nativemem -- ./heap"));
    RUN_OK("musl-gcc -O1 -g -o waits $SOURCE/tests/memory/programs/waits.c");
    assert_figures(RUN_OK("musl/bin/sigwalk record -e nativelock -- ./waits"));
}
