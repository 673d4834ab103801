#include "stacks.h"

static void expect_no_wrong_stack(const char *build)
{
    const char *out = RUN_OK("SIGWALK_BUILD=$BUILD $SOURCE/stress/oracle/native.sh 1 %s", build);
    ASSERT_MSG(text_matches(out, "(?m)^sigwalk +[1-9][0-9]{4,} "), "%s", out);
    /* Only the end of a throw may be truncated, and only libraries' assembly may have bad CFI. */
    ASSERT_MSG(
        !text_matches(out, "truncated (?!libgcc_s| *wrong)|bad-cfi (?!libcrypto|lib[cm]\\.so)"),
        "%s", out);
    /* That is the unwinder's last few instructions, and not the thousands of its callees. */
    ASSERT_MSG(text_matches(out, "(?m)^sigwalk +[0-9]+ +[0-9]{1,2} "), "%s", out);
    ASSERT_CONTAINS(out, "\n0 stacks had a guess");
}

TEST(every_instruction, is_walked_right_with_gcc_and_bfd)
{
    expect_no_wrong_stack("g++:O0:bfd");
}

TEST(every_instruction, is_walked_right_with_clang_and_lld)
{
    expect_no_wrong_stack("clang++:O2:lld");
}

/* The script fails if one guess in a thousand is wrong. */
TEST(every_instruction, of_code_without_tables_is_guessed_right)
{
    const char *out =
        RUN_OK("SIGWALK_BUILD=$BUILD $SOURCE/stress/oracle/native.sh 1 g++:O2:bfd:tableless");
    ASSERT_MSG(text_matches(out, "(?m)^[0-9]{4,} stacks had a guess"), "%s", out);
    ASSERT_MSG(text_matches(out, "(?m)^sigwalk +[0-9]{5,} +[0-9]{1,2} "), "%s", out);
}

TEST(oracle, notices_cfi_that_lies)
{
    static const char source[] =
        "#include \"oracle.h\"\n"
        "void liar(void);\n"
        "__asm__(\".globl liar; liar: .cfi_startproc; lea liar+1(%rip), %rax; push %rax; nop;\"\n"
        "        \"pop %rax; ret; .cfi_endproc; .size liar, .-liar\");\n"
        "int main(void) { oracle_step_through(liar); return oracle_report(); }\n";
    write_file("liar.c", source, sizeof source - 1);
    ASSERT_TRUE(text_matches(RUN_OK("cc -rdynamic -I$SOURCE/stress/oracle liar.c -loracle "
                                    "-L$BUILD/tests/lib -Wl,-rpath,$BUILD/tests/lib && ./a.out"),
                             "bad-cfi 2 a.out\\S+ liar first at \\+8"));
}
