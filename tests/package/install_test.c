#include "stacks.h"

/* Installs, then moves the tree to "moved tree". */
#define PREFIX "\"$PWD/moved tree\""

static void install(void)
{
    RUN_OK("cmake --install $BUILD --prefix \"$PWD/first\" && mv first " PREFIX);
}

static void check_embedder(const char *command)
{
    RUN_OK("rm -f embed.data && %s", command);
    ASSERT_SHARE(RUN_OK("sigwalk report -f collapsed embed.data"), "main;embedded_work", 0.7);
}

/* The command must record with the agent beside it, and leave a right profile. */
static void check_command(const char *prefix)
{
    const char *maps =
        RUN_OK("ln -sf %s/bin/sigwalk link && ./link record -- cat /proc/self/maps", prefix);
    ASSERT_CONTAINS(maps, RUN_OK("printf %%s %s/lib/libsigwalk-agent.so", prefix));
    RUN_OK("cp $BUILD/tests/bin/inlined_host . && ./link record -i 4ms -- ./inlined_host");
    ASSERT_SHARE(RUN_OK("./link report -f collapsed"), "main;outer;inner", 0.7);
    ASSERT_CONTAINS(RUN_OK("./link report -f html"), "class FlameGraph");
    RUN_OK("./link check ./inlined_host");
}

TEST(install, works_when_moved)
{
    install();
    check_command(PREFIX);
    /* Only debug information may name the places that it came from. */
    ASSERT_STREQ(RUN_OK("cp -r " PREFIX " copy && strip -g copy/bin/* copy/lib/*.{a,so} &&"
                        "{ grep -rlF -e $BUILD/ -e \"$PWD/first\" copy || true; }"),
                 "");
}

TEST(install, pkg_config_links_c_and_cxx)
{
    RUN_OK("cmake --install $BUILD --prefix \"$PWD/first\" && mv first moved");
    const char *setup = "export PKG_CONFIG_PATH=$PWD/moved/lib/pkgconfig;"
                        "program=$SOURCE/tests/package/consumer/embed.c;"
                        "strict='-O1 -Wall -Wextra -Wpedantic -Werror'";
    RUN_OK("%s; cc -std=c11 $strict $program -o c $(pkg-config --cflags --libs sigwalk) &&"
           "c++ $strict -x c++ $program -o cxx $(pkg-config --cflags --libs sigwalk) &&"
           "cc $strict -static $program -o static $(pkg-config --static --cflags --libs sigwalk)",
           setup);
    ASSERT_CONTAINS(RUN_OK("readelf -d c"), "[libsigwalk.so.0]");
    check_embedder("LD_LIBRARY_PATH=moved/lib ./c");
    check_embedder("LD_LIBRARY_PATH=moved/lib ./cxx");
    check_embedder("./static");

    RUN_OK("%s; reading=$SOURCE/docs/examples/reading.c;"
           "cc $reading -o read $(pkg-config --cflags --libs sigwalk-reader) &&"
           "rm moved/lib/libsigwalk-reader.so &&"
           "cc $reading -o read_static $(pkg-config --static --cflags --libs sigwalk-reader)",
           setup);
    ASSERT_CONTAINS(RUN_OK("LD_LIBRARY_PATH=moved/lib ./read embed.data"), "embedded_work");
    ASSERT_CONTAINS(RUN_OK("./read_static embed.data"), "embedded_work");
    RUN_OK("%s; test -e $(pkg-config --variable=agent sigwalk)", setup);
}

TEST(install, the_reader_links_into_a_static_program)
{
    /* The archives of elfutils 0.192, as in Debian 13, lack a part of themselves. */
    struct outcome bare = run("echo 'int dwarf_end(); int main() { return dwarf_end(0); }' |"
                              "cc -static -x c - $(pkg-config --static --libs libdw)");
    if (bare.status != 0 && text_matches(bare.err, "undefined reference to .eu_"))
        SKIP("this system's libdw.a links into no program");
    RUN_OK("cmake --install $BUILD --prefix \"$PWD/tree\" &&"
           "export PKG_CONFIG_PATH=$PWD/tree/lib/pkgconfig && cc $SOURCE/docs/examples/reading.c "
           "-static -o read $(pkg-config --static --cflags --libs sigwalk-reader)");
    RUN_OK("sigwalk record -i 4ms -- $BUILD/tests/bin/inlined_host");
    ASSERT_CONTAINS(RUN_OK("./read sigwalk.data"), "outer");
}

static void check_consumer(const char *flags)
{
    RUN_OK("cmake -G Ninja -S $SOURCE/tests/package/consumer -B out %s && cmake --build out",
           flags);
    check_embedder("out/shared");
    check_embedder("out/static");
}

TEST(install, cmake_finds_the_package)
{
    install();
    check_consumer("-DCMAKE_PREFIX_PATH=" PREFIX);
}

TEST(install, fetch_content_needs_only_libc)
{
    RUN_OK("git init -q -b main repository && cd repository &&"
           "cp -r $SOURCE/{CMakeLists.txt,arch,include,src} . && git add . &&"
           "git -c user.name=test -c user.email=test@localhost commit -qm test");
    /* Under an empty root, any search for a package, library or header finds nothing. */
    check_consumer("-DREPOSITORY=file://$PWD/repository -DCMAKE_FIND_ROOT_PATH=$PWD/empty "
                   "-DCMAKE_FIND_ROOT_PATH_MODE_{PACKAGE,LIBRARY,INCLUDE}=ONLY "
                   "-DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON");
    ASSERT_LACKS(read_file("out/CMakeCache.txt", NULL), "javac");
    ASSERT_STREQ(RUN_OK("readelf -d $(find out -name libsigwalk.so) |"
                        "sed -n '/NEEDED/s/.*\\[\\(.*\\)]/\\1/p' |"
                        "{ grep -Ev '^(lib(c|pthread|dl|rt)\\.so|ld-linux)' || true; }"),
                 "");
}

TEST(install, the_deb_and_the_tarball_work)
{
    require_program("dpkg-shlibdeps");
    RUN_OK("cpack --config $BUILD/CPackConfig.cmake -B packages && mkdir tar &&"
           "tar -C tar --strip-components=1 -xf packages/sigwalk-*.tar.gz &&"
           "dpkg -x packages/sigwalk_*.deb deb");
    ASSERT_CONTAINS(RUN_OK("dpkg -f packages/sigwalk_*.deb Depends"), "libdw1");
    ASSERT_STREQ(RUN_OK("cd deb/usr && find . | sort"), RUN_OK("cd tar && find . | sort"));
    check_command("$PWD/tar");
    check_command("$PWD/deb/usr");
}
