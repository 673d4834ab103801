#include "made_capture.h"
#include "profile/finish.h"
#include "profile/symbols/lookup.h"
#include "profile/symbols/symbol_table.h"
#include "stacks.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FIXTURES "$SOURCE/tests/profile/fixtures/"

static void build_library(const char *compiler_and_flags)
{
    RUN_OK("%s -O2 -fno-unroll-loops -fPIC -shared -o lib.so " FIXTURES "library.c",
           compiler_and_flags);
}

static void sample_at(const char *module, uint64_t address, unsigned flags)
{
    RUN_OK("rm -f sigwalk.data");
    struct made *made = made_open("sigwalk.data", 7, "host", 0);
    made_sample(made, made_native(made, 0, made_module(made, module), address, flags), 0, 1);
    made_close(made);
}

static const char *reported_name(void)
{
    return RUN_OK("sigwalk report -f collapsed | tr -d '\\n' | sed 's/ 1$//'");
}

static const char *name_at(const char *module, uint64_t address)
{
    sample_at(module, address, SIGWALK_FRAME_INTERRUPTED);
    return reported_name();
}

static struct profile *load(void)
{
    static const struct profile_request request;
    struct profile *profile = profile_load(
        (const char *[]){text_of("%s/sigwalk.data", scratch_dir()), NULL}, &request, NULL);
    ASSERT_TRUE(profile);
    return profile;
}

static void save_symbols(void)
{
    struct profile *profile = load();
    ASSERT_TRUE(profile_save_symbols(profile, text_of("%s/sigwalk.data", scratch_dir()), NULL));
    profile_free(profile);
}

static void sample_every_byte(const char *module, uint64_t start, size_t size)
{
    struct made *made = made_open("sigwalk.data", 7, "host", 0);
    uint32_t id = made_module(made, module);
    for (size_t i = 0; i < size; i++)
        made_sample(made, made_native(made, 0, id, start + i, SIGWALK_FRAME_INTERRUPTED), 0, 1);
    made_close(made);
}

static void agrees_with_addr2line(const void *compiler)
{
    enum { SIZE = 32 };
    build_library(compiler);
    uint64_t start = address_of("lib.so", "exported");
    sample_every_byte("lib.so", start, SIZE);
    const char *expected =
        RUN_OK("printf '%%x\\n' $(seq %" PRIu64 " %" PRIu64 ") | addr2line -f -i -e lib.so |"
               "sed 's/ (discriminator.*//; s/:?$/:0/; s|.*/||'",
               start, start + SIZE - 1);
    ASSERT_CONTAINS(expected, "innermost\nlibrary.c:9\nmiddle\nlibrary.c:15\nexported\n");

    struct profile *profile = load();
    const char *ours = "";
    for (size_t i = 0; i < SIZE; i++) {
        const struct location *location = location_at(profile, i);
        for (size_t j = 0; j < location->frame_count; j++)
            ours = text_of("%s%s\n%s:%u\n", ours, location->frames[j].function->name,
                           basename(location->frames[j].file), location->frames[j].line);
    }
    ASSERT_STREQ(ours, expected);
}

BEFORE_TESTS static void register_compilers(void)
{
    static const char *const compilers[][2] = {
        {"gcc", "gcc -g"},
        {"gcc_dwarf4_compressed", "gcc -gdwarf-4 -gz"},
        {"clang_lld", "clang -gdwarf-4 -fuse-ld=lld -Wl,--build-id"}};
    for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++)
        test_register("inlines_agree_with_addr2line", compilers[i][0], agrees_with_addr2line,
                      compilers[i][1], __FILE__, __LINE__);
}

TEST(symbols, inlines_are_found_in_dwarf5_from_clang_and_in_split_dwarf)
{
    const char *compilers[] = {"clang -gdwarf-5", "gcc -g -gsplit-dwarf"};
    for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++) {
        RUN_OK("rm -f sigwalk.data");
        build_library(compilers[i]);
        sample_every_byte("lib.so", address_of("lib.so", "exported"), 32);
        ASSERT_CONTAINS(RUN_OK("sigwalk report -f collapsed --kinds"),
                        "exported;middle_[i];innermost_[i] ");
    }
}

TEST(symbols, cxx_names_are_qualified_and_have_no_arguments)
{
    RUN_OK("g++ -g -O2 -fPIC -shared -o lib.so " FIXTURES "classes.cpp");
    sample_every_byte("lib.so", address_of("lib.so", "_ZN4shop5orderEiPKc"), 9);
    ASSERT_CONTAINS(RUN_OK("sigwalk report -f collapsed"),
                    "shop::order;shop::Basket<int>::put;shop::private_step ");
}

TEST(symbols, are_spelled_as_in_the_source)
{
    static const char *const cases[][2] = {
        {"work.part.0", "work"},
        {"work.constprop.0.isra.0", "work"},
        {"work.cold", "work"},
        {"work.llvm.123456", "work"},
        {"memcpy@@GLIBC_2.14", "memcpy"},
        {"main.(*T).part.func1", "main.(*T).part.func1"},
        {"_ZN2ns4Type6methodEi.cold", "ns::Type::method"},
        {"_ZN2ns4nameB5cxx11Ev", "ns::name"},
        {"_Z3maxIiET_S0_S0_", "max<int>"},
        {"_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write"},
        {"_RNvCs1234_7mycrate3foo", "mycrate::foo"},
        {"_Znot_mangled", "_Znot_mangled"},
        {"", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        ASSERT_STREQ(spell_symbol(cases[i][0], false), cases[i][1]);
}

TEST(symbols, the_public_alias_is_chosen)
{
    build_library("gcc");
    ASSERT_STREQ(name_at("lib.so", address_of("lib.so", "__internal_alias")), "public_name");
    const char *libc = RUN_OK("realpath -z $(gcc -print-file-name=libc.so.6)");
    const char *names[] = {"__libc_start_main", "malloc", "free", "read", "pthread_create"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        ASSERT_TRUE(text_matches(name_at(libc, address_of(libc, text_of("%s@@.*", names[i]))),
                                 text_of("^%s(;|$)", names[i])));
}

TEST(symbols, stripped_code_is_named_by_its_start_and_not_by_a_neighbour)
{
    build_library("gcc -fno-toplevel-reorder");
    uint64_t hidden = address_of("lib.so", "hidden"), exported = address_of("lib.so", "exported");
    ASSERT_GT(hidden, exported);
    RUN_OK("strip lib.so");
    ASSERT_STREQ(name_at("lib.so", hidden + 8), text_of("lib.so+0x%" PRIx64, hidden));
    ASSERT_STREQ(name_at("lib.so", exported + 8), "exported");
}

TEST(symbols, assembly_with_no_size_is_named_unless_the_file_is_stripped)
{
    RUN_OK("printf '.text\\n.globl bare\\nbare: .fill 16, 1, 0\\n' >bare.s");
    build_library("gcc -Wa,--noexecstack bare.s");
    uint64_t inside = address_of("lib.so", "bare") + 8;
    ASSERT_STREQ(name_at("lib.so", inside), "bare");
    RUN_OK("strip lib.so");
    ASSERT_STREQ(name_at("lib.so", inside), text_of("lib.so+0x%" PRIx64, inside));
}

TEST(symbols, a_return_address_past_the_end_belongs_to_the_caller)
{
    build_library("gcc");
    uint64_t end = strtoull(
        RUN_OK("nm -S -t d lib.so | awk '$4 == \"never_returns\" {print $1 + $2}'"), NULL, 10);
    sample_at("lib.so", end, 0);
    ASSERT_STREQ(reported_name(), "never_returns");
    ASSERT_LACKS(name_at("lib.so", end), "never_returns");
}

TEST(symbols, plt_entries_have_their_targets_names)
{
    const char *linkers[] = {"gcc", "gcc -fuse-ld=gold", "gcc -fuse-ld=lld",
                             "gcc -Wl,-z,ibtplt,-z,now"};
    for (size_t i = 0; i < G_N_ELEMENTS(linkers); i++) {
        build_library(linkers[i]);
        const char *entry = RUN_OK("objdump -d lib.so | grep '<strlen@plt>:'");
        ASSERT_STREQ(name_at("lib.so", strtoull(entry, NULL, 16) + 4), "strlen@plt");
    }
}

TEST(symbols, an_aarch64_library_is_named_and_disassembled_on_any_cpu)
{
    enum { PLT_HEADER_SIZE = 32 };
    RUN_OK("echo 'int target(void); int caller(void) { return target() + 1; }' |"
           "clang --target=aarch64-linux-gnu -fuse-ld=lld -nostdlib -shared -o lib.so -x c -");
    const char *plt = RUN_OK("readelf -SW lib.so | sed -n 's/.* \\.plt  *PROGBITS *//p'");
    ASSERT_STREQ(name_at("lib.so", strtoull(plt, NULL, 16) + PLT_HEADER_SIZE), "target@plt");
    sample_at("lib.so", address_of("lib.so", "caller"), SIGWALK_FRAME_INTERRUPTED);
    ASSERT_TRUE(text_matches(RUN_OK("sigwalk annotate caller"), "bl +#?0x\\w+ <target@plt>"));
}

TEST(symbols, a_call_counts_for_the_callee_though_it_starts_with_inlined_code)
{
    build_library("gcc -g -fcf-protection=none");
    struct made *made = made_open("sigwalk.data", 7, "host", 0);
    uint32_t entry = made_native(made, 0, made_module(made, "lib.so"),
                                 address_of("lib.so", "exported") + 2, SIGWALK_FRAME_INTERRUPTED);
    made_sample(made, entry, 0, 1);
    made_metric(made, "calls", "count", 0);
    made_sample(made, entry, 0, 5);
    made_close(made);
    ASSERT_CONTAINS(reported_name(), "exported;middle");
    ASSERT_STREQ(RUN_OK("sigwalk report -f collapsed --value calls"), "exported 5\n");
}

TEST(symbols, come_from_debuglink_build_id_and_minidebuginfo)
{
    build_library("gcc -g");
    sample_at("lib.so", address_of("lib.so", "hidden"), SIGWALK_FRAME_INTERRUPTED);
    RUN_OK("objcopy --only-keep-debug lib.so full.dbg && strip lib.so && cp lib.so stripped");
    ASSERT_CONTAINS(reported_name(), "lib.so+0x");

    RUN_OK("objcopy --add-gnu-debuglink=full.dbg lib.so");
    ASSERT_CONTAINS(RUN_OK("sigwalk report --by line"), "library.c:");

    RUN_OK("objcopy --strip-debug full.dbg mini && xz mini &&"
           "objcopy --add-section .gnu_debugdata=mini.xz stripped lib.so");
    ASSERT_STREQ(reported_name(), "hidden");

    RUN_OK("cp stripped lib.so; id=$(readelf -n lib.so | sed -n 's/.*Build ID: //p');"
           "mkdir -p store/.build-id/${id:0:2} && mv full.dbg "
           "store/.build-id/${id:0:2}/${id:2}.debug");
    const char *from_store = "SIGWALK_DEBUG_DIRS=$PWD/store sigwalk report -f collapsed";
    ASSERT_STREQ(RUN_OK("%s", from_store), "hidden 1\n");
    ASSERT_STREQ(RUN_OK("rm lib.so; %s", from_store), "hidden 1\n");
}

TEST(symbols, a_rebuilt_or_missing_binary_gives_offsets_and_a_warning)
{
    const char *compilers[] = {"gcc", "gcc -Wl,--build-id=none"};
    for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++) {
        build_library(compilers[i]);
        uint64_t address = address_of("lib.so", "exported");
        ASSERT_STREQ(name_at("lib.so", address), "exported");
        RUN_OK("mkdir -p root$PWD && cp -p lib.so root$PWD");
        build_library(text_of("%s -Dexported=impostor", compilers[i]));

        const char *offset = text_of("lib.so+0x%" PRIx64 " 1\n", address);
        struct outcome rebuilt = run("sigwalk report -f collapsed");
        ASSERT_STREQ(rebuilt.out, offset);
        ASSERT_CONTAINS(rebuilt.err, "lib.so has changed since it was profiled");
        struct outcome missing =
            run("rm lib.so; mkfifo lib.so; sigwalk report -f collapsed; rm lib.so");
        ASSERT_STREQ(missing.out, offset);
        ASSERT_CONTAINS(missing.err, "lib.so is missing");
        ASSERT_STREQ(RUN_OK("SIGWALK_SYSROOT=root sigwalk report -f collapsed"), "exported 1\n");
    }
}

TEST(symbols, a_deleted_library_keeps_its_exported_names)
{
    build_library("gcc");
    struct made *made = made_open("sigwalk.data", 7, "host", 0);
    uint32_t module = made_module(made, "lib.so");
    made_numbers(made, RECORD_EXPORTS, (uint64_t[]){module, 1, 0x100, 0x10, 2, 'g', 'o'}, 7);
    made_sample(made, made_native(made, made_native(made, 0, module, 0x110, 0), module, 0x110, 1),
                0, 1);
    made_close(made);
    RUN_OK("rm lib.so");
    ASSERT_STREQ(reported_name(), "go;lib.so+0x110");
}

TEST(symbols, saved_ones_read_the_same_without_the_binary)
{
    build_library("gcc -g");
    sample_every_byte("lib.so", address_of("lib.so", "exported"), 128);
    const char *reports = "sigwalk report --by line 2>&1; sigwalk report -f collapsed --kinds 2>&1";
    const char *expected = RUN_OK("%s", reports);
    save_symbols();
    const char *size = RUN_OK("wc -c <sigwalk.data");
    save_symbols();
    ASSERT_STREQ(RUN_OK("wc -c <sigwalk.data"), size);
    ASSERT_STREQ(RUN_OK("rm lib.so; %s", reports), expected);
}

TEST(symbols, debug_information_installed_later_improves_on_saved_ones)
{
    build_library("gcc -g");
    sample_at("lib.so", address_of("lib.so", "hidden"), SIGWALK_FRAME_INTERRUPTED);
    RUN_OK("cp lib.so full && strip lib.so");
    save_symbols();
    RUN_OK("mv full lib.so");
    ASSERT_STREQ(reported_name(), "hidden");
}

TEST(symbols, generated_code_is_named_from_a_perf_map_which_is_then_saved)
{
    struct made *made = made_open("sigwalk.data", getpid(), "node", 0);
    uint32_t outer = made_native(made, 0, 0, 0x1010, 0);
    made_sample(made, made_native(made, outer, 0, 0x2004, SIGWALK_FRAME_INTERRUPTED), 0, 2);
    made_sample(made, made_native(made, outer, 0, 0x2020, SIGWALK_FRAME_INTERRUPTED), 0, 1);
    made_close(made);
    const char *map = text_of("/tmp/perf-%d.map", getpid());
    RUN_OK("printf '1000 10 JS:~main a.js:1\\n2000 20 old\\nnoise\\n0x2000 0x20 JS:*fib\\r\\n' >%s",
           map);
    const char *stale = run("touch -d 2001-01-01 %s; sigwalk report; touch %s", map, map).err;
    save_symbols();
    RUN_OK("rm %s", map);
    ASSERT_CONTAINS(stale, "last written before the recording began");
    ASSERT_STREQ(RUN_OK("sigwalk report -f collapsed"),
                 "JS:~main a.js:1;JS:*fib 2\nJS:~main a.js:1;[unknown] 1\n");
}

TEST(lookup, finds_functions_by_name_or_offers_the_nearest)
{
    build_library("gcc");
    const char *path = text_of("%s/lib.so", scratch_dir());
    struct lookup *exact = lookup_new("hidden"), *misspelt = lookup_new("exprted");
    ASSERT_TRUE(lookup_in_file(exact, path) && lookup_in_file(misspelt, path));
    ASSERT_FALSE(lookup_in_file(exact, "/etc/passwd"));
    ASSERT_EQ(exact->found->len, 1);
    ASSERT_EQ(((struct found_function *)exact->found->data)->address, address_of(path, "hidden"));
    ASSERT_EQ(misspelt->found->len, 0);
    ASSERT_STREQ(lookup_nearest(misspelt), "exported");
    lookup_free(exact);
    lookup_free(misspelt);
}

TEST(symbols, rust_names_outside_ascii_are_spelled_whole)
{
    ASSERT_STREQ(
        spell_symbol("_ZN65_$LT$names..Gr$uf6$$udf$e$LT$_$C$T$GT$$u20$as$u20$names..Work$GT$"
                     "2go17h0123456789abcdefE",
                     false),
        "<names::Größe<_,T> as names::Work>::go");
    ASSERT_STREQ(spell_symbol("_ZN5names15_$u65e5$$u672c$17h0123456789abcdefE.llvm.42", false),
                 "names::日本");
    ASSERT_STREQ(spell_symbol("_RNvC5namesu9Gre_6ka8i", false), "names::Größe");
    ASSERT_STREQ(spell_symbol("_ZN5names5a$LT$Ev", false), "names::a$LT$");
}

/* An older elfutils cannot read some forms. The user must then be told, once, and by any report. */
static void expect_inlined_frames(bool is_readable, const char *warning)
{
    RUN_OK("rm -f sigwalk.data");
    sample_every_byte("lib.so", address_of("lib.so", "exported"), 32);
    save_symbols();
    struct outcome outcome = run("sigwalk report -f collapsed");
    ASSERT_EQ(strstr(outcome.out, "exported;middle;innermost") != NULL, is_readable);
    ASSERT_EQ(count_lines(outcome.err), !is_readable);
    ASSERT_CONTAINS(outcome.err, is_readable ? "" : warning);
}

static bool has_elfutils(const char *version)
{
    return run("pkg-config --atleast-version %s libdw", version).status == 0;
}

TEST(symbols, zstd_debug_sections_are_read_or_named)
{
    build_library("gcc -g -Wl,--compress-debug-sections=zstd");
    expect_inlined_frames(has_elfutils("0.189"), "lib.so has debug sections compressed with zstd");
    RUN_OK("objcopy --only-keep-debug --compress-debug-sections=zstd lib.so lib.debug &&"
           "objcopy -g --add-gnu-debuglink=lib.debug lib.so");
    expect_inlined_frames(has_elfutils("0.189"), "lib.debug has debug sections compressed");
}

TEST(symbols, a_dwarf_package_is_read_or_named)
{
    build_library("gcc -g -gdwarf-4 -gsplit-dwarf");
    RUN_OK("llvm-dwp *.dwo -o lib.so.dwp && rm *.dwo");
    expect_inlined_frames(has_elfutils("0.191"), "lib.so.dwp cannot be read");
    RUN_OK("rm lib.so.dwp");
    expect_inlined_frames(false, "the .dwo files of");
}

TEST(symbols, a_debug_file_s_shared_part_is_found)
{
    build_library("gcc -g");
    RUN_OK(
        "cp lib.so twin.so && mkdir shared && dwz -m shared/part -M shared/part lib.so twin.so &&"
        "objcopy --only-keep-debug lib.so lib.debug &&"
        "objcopy -g --add-gnu-debuglink=lib.debug lib.so");
    expect_inlined_frames(true, NULL);
}
