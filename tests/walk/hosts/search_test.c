/* The search of the stack, under sampling. The oracle checks it at every instruction. */
#include "hosts.h"

#define LITTERED COMPILE PROGRAMS "/littered.c" WITH_LIBRARY

TEST(search, passes_over_old_frames_of_indirect_calls)
{
    RUN_OK(LITTERED);
    ASSERT_SHARE(stacks_of("./a.out pointers"), "^_start;.*;main;through_pointers;realigns$", 0.9);
    ASSERT_CONTAINS(RUN_OK("sigwalk report -f collapsed --kinds"), "through_pointers_[?];realigns");
}

TEST(search, finds_the_caller_of_another_languages_entry_stub)
{
    RUN_OK(LITTERED);
    ASSERT_SHARE(stacks_of("./a.out stub"), "^_start;.*;main;through_stub;foreign$", 0.9);
}

/* The note is what marks a Go program. */
TEST(search, is_not_made_in_go)
{
    static const char note[] =
        ".section .note.go.buildid, \"a\", @note; .p2align 2; .long 4, 4, 4;"
        ".ascii \"Go\\0\\0abcd\"; .section .note.GNU-stack, \"\", @progbits\n";
    write_file("note.s", note, sizeof note - 1);
    RUN_OK(LITTERED " note.s");
    ASSERT_SHARE(stacks_of("./a.out stub"), "^\\[truncated:no_cfi\\];foreign$", 0.9);
}

TEST(search, gives_up_among_decoys)
{
    ASSERT_STREQ(RUN_OK(LITTERED " && ./a.out decoys"), "1 no_cfi\n");
}

TEST(entry_code, is_a_root_up_to_its_first_call_however_long)
{
    static const char start[] =
        ".globl _start; .type _start, @function; _start: xor %ebp, %ebp; .fill 48, 1, 0x90;"
        "mov %rdx, %r9; pop %rsi; mov %rsp, %rdx; and $-16, %rsp; push %rax; push %rsp;"
        "xor %ecx, %ecx; xor %r8d, %r8d; lea main(%rip), %rdi; call __libc_start_main; hlt;"
        ".size _start, . - _start; .section .note.GNU-stack, \"\", @progbits\n";
    write_file("start.s", start, sizeof start - 1);
    RUN_OK(COMPILE "-nostartfiles start.s " PROGRAMS "/chain.c");
    ASSERT_SHARE(stacks_of("./a.out"), "^_start;.*;main;outer;inner", 0.9);
}
