#include "stacks.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

#define AGREES "compared with libdwarf: no disagreement"

/* Builds `name` from assembly that needs no instruction of any one CPU. */
static void assemble(const char *name, const char *code)
{
    write_file("code.s", code, strlen(code));
    RUN_OK("cc -shared -nostdlib -Wa,--noexecstack -o %s code.s", name);
}

#define FUNCTION(name, body)                                                                       \
    ".text\n.p2align 4\n.globl " name "\n.type " name ", %function\n" name ":\n" body              \
    ".size " name ", . - " name "\n"
#define WITH_CFI(rules) ".cfi_startproc\n.skip 4\n" rules "\n.skip 4\n.cfi_endproc\n"

TEST(check, agrees_with_libdwarf_on_system_libraries)
{
    const char *out = RUN_OK("sigwalk check -s $(for name in c.so.6 stdc++.so.6 crypto.so.3; do "
                             "realpath $(cc -print-file-name=lib$name); done) $AGENT");
    ASSERT_MSG(text_matches(out, "(?s)(\\d{4,} rows in \\d{3,} FDEs " AGREES ".*){4}"), "%s", out);
    ASSERT_LACKS(out, "no CFI at");
}

TEST(check, agrees_with_libdwarf_on_libjvm)
{
    require_program("java");
    ASSERT_CONTAINS(RUN_OK("sigwalk check $(dirname $(realpath $(command -v java)))/../lib/server/"
                           "libjvm.so"),
                    AGREES);
}

TEST(check, agrees_on_every_kind_of_rule)
{
    assemble(
        "rules.so",
        FUNCTION("rules", WITH_CFI(".cfi_def_cfa 6, 32\n.cfi_offset 3, -16\n.cfi_register 12, 1\n"
                                   ".cfi_undefined 13\n.cfi_same_value 14\n"
                                   ".cfi_val_offset 15, -24\n.cfi_offset 70, -32\n.skip 4\n"
                                   ".cfi_remember_state\n.cfi_restore 3\n"
                                   ".cfi_escape 0x10, 4, 2, 0x76, 8\n"
                                   ".cfi_escape 0x16, 5, 2, 0x76, 16\n"
                                   ".cfi_escape 0x0f, 3, 0x76, 0, 6\n.skip 300\n"
                                   ".cfi_restore_state")));
    const char *out = RUN_OK("sigwalk check rules.so");
    ASSERT_CONTAINS(out, "4 rows in 1 FDEs " AGREES);
    ASSERT_CONTAINS(out, "all code has CFI");
}

TEST(check, sets_aside_a_cfa_that_dwarf_does_not_define)
{
    assemble("odd.so", FUNCTION("odd", WITH_CFI(".cfi_escape 0x0f, 3, 0x76, 0, 6\n.skip 4\n"
                                                ".cfi_def_cfa_register 6")));
    ASSERT_CONTAINS(RUN_OK("sigwalk check odd.so"), "the CFA was not compared in 1 of them");
}

TEST(check, names_the_functions_that_have_no_cfi)
{
    assemble("bare.so", FUNCTION("covered", WITH_CFI("")) FUNCTION("bare", ".skip 20\n")
                            FUNCTION("_ZN2ns4bareEi", ".skip 4\n") FUNCTION("last", WITH_CFI("")));
    const char *out = RUN_OK("sigwalk check bare.so");
    ASSERT_MSG(text_matches(out, "no CFI at 0x\\w+ +20 bytes  bare\n.* 4 bytes  ns::bare\n"
                                 "  2 functions have no CFI: 24 of 72 bytes"),
               "%s", out);
}

TEST(check, shows_code_with_no_symbol_but_not_padding)
{
    assemble("stripped.so", FUNCTION("first", WITH_CFI("")) ".skip 200\n" FUNCTION(
                                "second", WITH_CFI("")) FUNCTION("third", WITH_CFI("")));
    const char *out = RUN_OK("sigwalk check stripped.so");
    ASSERT_CONTAINS(out, "200 bytes  (unnamed code in .text)\n  1 function has no CFI");
}

TEST(check, counts_rows_that_do_not_decode_as_no_cfi)
{
    assemble("bad.so", FUNCTION("broken", WITH_CFI(".cfi_escape 0x0b")));
    ASSERT_MSG(text_matches(RUN_OK("sigwalk check bad.so"), "no CFI at .* bytes  broken"),
               "missed");
}

TEST(check, says_where_debug_frame_is_used)
{
    assemble("debug.so", ".cfi_sections .debug_frame\n" FUNCTION("only_debug", WITH_CFI("")));
    const char *out = RUN_OK("sigwalk check debug.so");
    ASSERT_CONTAINS(out, "only_debug");
    ASSERT_CONTAINS(out, "-fasynchronous-unwind-tables");
}

TEST(check, reads_static_programs_and_finds_names_on_path)
{
    const char *out =
        RUN_OK("echo 'int main(){}' | cc -static -xc - && sigwalk check -s a.out bash");
    ASSERT_MSG(text_matches(out, "(?s)^a.out:.*" AGREES ".*/bash:.*" AGREES), "%s", out);
}

TEST(check, fails_when_the_index_leads_elsewhere)
{
    size_t size;
    assemble("index.so", FUNCTION("one", WITH_CFI("")) FUNCTION("two", WITH_CFI("")));
    char *file = read_file("index.so", &size);
    const Elf64_Phdr *segment = (const void *)(file + ((const Elf64_Ehdr *)file)->e_phoff);
    while (segment->p_type != PT_GNU_EH_FRAME)
        segment++;
    int32_t *table = (void *)(file + segment->p_offset + 12);
    table[3] = table[1];
    write_file("index.so", file, size);
    struct outcome outcome = run("sigwalk check index.so");
    ASSERT_EQ(outcome.status, 1);
    ASSERT_CONTAINS(outcome.out, "does not find the FDE");
    ASSERT_CONTAINS(outcome.out, "1 of the FDEs disagree");
}

TEST(check, keeps_hostile_names_from_the_terminal)
{
    assemble("names.so", FUNCTION("plain", ".skip 4\n"));
    const char *out = RUN_OK("objcopy --redefine-sym plain=$'a\\e[2Jb' names.so && "
                             "objcopy -R .dynsym names.so && sigwalk check names.so");
    ASSERT_CONTAINS(out, "a\\x1b[2Jb");
}

TEST(check, says_why_a_file_is_unusable)
{
    static const char *const cases[][2] = {
        {"true", "No such file"},
        {"touch file", "it is empty"},
        {"mkdir file", "Is a directory"},
        {"mkfifo file", "not a regular file"},
        {"echo '#!/bin/sh' >file", "not an ELF file"},
        {"head -c 9000 $AGENT >file", "cut short"},
        {"ar rc file /bin/true", "static library"},
        {"cc -c -xc /dev/null -o file", "neither a program nor"},
        {"objcopy --only-keep-debug $AGENT file", "debug information only"},
        {"cp $AGENT file; printf '\\10' | dd of=file bs=1 seek=18 conv=notrunc", "another CPU"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        struct outcome outcome = run("rm -rf file; %s; sigwalk check ./file", cases[i][0]);
        ASSERT_CONTAINS(outcome.err, cases[i][1]);
        ASSERT_EQ(outcome.status, 2);
    }
    ASSERT_CONTAINS(run("sigwalk check").err, "needs a program or library");
}

TEST(check, survives_damaged_files)
{
    size_t size;
    assemble("whole.so",
             FUNCTION("one", WITH_CFI(".cfi_offset 3, -16")) FUNCTION("two", ".skip 8\n"));
    unsigned seed = 1;
    for (int i = 0; i < 100; i++) {
        char *file = read_file("whole.so", &size);
        for (int changed = 0; changed < 6;) {
            char *byte = &file[(size_t)rand_r(&seed) % size];
            if (*byte && ++changed)
                *byte = (char)rand_r(&seed);
        }
        write_file(text_of("damaged-%d", i), file, size);
    }
    struct outcome outcome = run("sigwalk check damaged-*");
    ASSERT_EQ(outcome.status, 2);
    ASSERT_LACKS(outcome.err, "reading it ended with");
}
