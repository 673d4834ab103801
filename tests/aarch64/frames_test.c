/* Built with -mbranch-protection=standard, so that return addresses are signed. */
#include "cpu_signal_stack.h"
#include "test.h"
#include "walk/cfi/cfi.h"
#include "walk/walker.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

static struct sigwalk_frame frames[64];
static struct sigwalk_stack stack = SIGWALK_STACK_INIT(frames, 64);

static void assert_whole_stack_has(const void *return_address)
{
    bool found = false;
    ASSERT_STREQ(sigwalk_stop_name(stack.stop), "root");
    for (size_t i = 0; i < stack.count; i++) {
        ASSERT_FALSE(frames[i].flags & SIGWALK_FRAME_GUESSED);
        found |= frames[i].pc == (uint64_t)return_address;
    }
    ASSERT_TRUE(found);
}

/* Says whether its own return address was signed. One signature in 128 is all zeros. */
__attribute__((noinline)) static bool walk_at_depth(int depth)
{
    const uint64_t *record = __builtin_frame_address(0);
    bool deeper = depth ? walk_at_depth(depth - 1) : sigwalk_walk_self(&stack) != 0;
    return deeper || record[1] != cpu_strip_return_address(record[1]);
}

TEST(frames, signed_return_addresses_are_stripped)
{
    for (int cached = 0; cached < 2; cached++) {
        if (!walk_at_depth(8))
            SKIP("this CPU does not sign return addresses");
        assert_whole_stack_has(__builtin_return_address(0));
        for (size_t i = 0; i < stack.count; i++)
            ASSERT_EQ(frames[i].pc >> 48, 0);
    }
}

static void walk_in_handler(int number)
{
    (void)number;
    sigwalk_walk_self(&stack); /* NOLINT(bugprone-signal-handler): it is signal-safe */
}

TEST(frames, the_signal_trampoline_leads_to_the_interrupted_code)
{
    signal(SIGUSR1, walk_in_handler);
    raise(SIGUSR1);
    assert_whole_stack_has(__builtin_return_address(0));
    ASSERT_TRUE((frames[1].flags | frames[2].flags) & SIGWALK_FRAME_INTERRUPTED);
}

/* As a compiler writes it: the CFA is sp + 16 + 8 * VG, with one vector on the stack. */
void with_vector_on_stack(void (*next)(void *), void *argument);
#ifdef __aarch64__
__asm__(".arch armv8-a+sve\n"
        ".text; with_vector_on_stack: .cfi_startproc; stp x29, x30, [sp, -16]!;"
        ".cfi_def_cfa_offset 16; .cfi_offset x29, -16; .cfi_offset x30, -8; addvl sp, sp, -1;"
        ".cfi_escape 0x0f, 10, 0x8f, 16, 0x92, 46, 0, 0x38, 0x1e, 0x22, 0x96, 0x96;"
        "mov x2, x0; mov x0, x1; blr x2; addvl sp, sp, 1; ldp x29, x30, [sp], 16; ret;"
        ".cfi_endproc");
#endif

static void walk_there(void *argument)
{
    sigwalk_walk_self(argument);
    __asm__ volatile("");
}

TEST(frames, may_hold_vectors_of_any_length)
{
    for (int bytes = 16; bytes <= 64; bytes *= 2) {
        if (prctl(PR_SVE_SET_VL, bytes) < 0)
            SKIP("this CPU has no SVE");
        with_vector_on_stack(walk_there, &stack);
        assert_whole_stack_has(__builtin_return_address(0));
    }
}

TEST(frames, a_walk_returns_from_a_private_stack)
{
    static _Alignas(16) char private_stack[1 << 16];
    cpu_call_on_stack(walk_there, &stack, private_stack + sizeof private_stack);
    assert_whole_stack_has(__builtin_return_address(0));
}

TEST(frames, guarded_copies_of_every_size_are_exact)
{
    const char from[] = "abcdefghijklmnopqrstuvwxyz";
    for (size_t size = 0; size < sizeof from; size++) {
        char to[sizeof from] = {0};
        ASSERT_TRUE(cpu_guarded_copy(to, (uint64_t)from, size));
        ASSERT_EQ(strlen(to), size);
        ASSERT_EQ(memcmp(to, from, size), 0);
    }
}

static bool read_code(void *data, uint64_t address, void *buffer, size_t size)
{
    (void)data;
    return walk_copy(address, buffer, size);
}

static const struct cpu_reader code = {read_code, NULL};

__asm__(".text\n"
        "plt_header: stp x16, x30, [sp, -16]!\n adr x16, .\n ldr x17, [x16]\n add x16, x16, 8\n"
        "  br x17\n"
        "plt_entry: adr x16, .\n ldr x17, [x16]\n add x16, x16, 8\n br x17\n"
        "with_locals: stp x29, x30, [sp, -32]!\n mov x29, sp\n sub sp, sp, 80\n bl .\n"
        "after_call: mov sp, x29\n ldp x29, x30, [sp], 32\n ret\n");
extern const uint32_t plt_header[] __attribute__((visibility("hidden"))),
    plt_entry[] __attribute__((visibility("hidden"))),
    with_locals[] __attribute__((visibility("hidden"))),
    after_call[] __attribute__((visibility("hidden")));

TEST(frames, a_plt_has_no_cfi_and_needs_none)
{
    struct cpu_frame_shape shape;
    for (const uint32_t *pc = plt_header; pc < with_locals; pc++) {
        ASSERT_TRUE(cpu_shape_from_code(&code, (uint64_t)pc, false, &shape));
        ASSERT_TRUE(shape.certain && !shape.return_offset);
        ASSERT_EQ(shape.cfa_offset, pc > plt_header && pc < plt_entry ? 16 : 0);
    }
}

TEST(frames, a_frame_pointer_is_followed_both_ways)
{
    struct cpu_frame_shape shape;
    uint64_t height;
    ASSERT_TRUE(cpu_shape_from_code(&code, (uint64_t)after_call, true, &shape));
    ASSERT_TRUE(shape.from_fp && shape.cfa_offset == 32);
    ASSERT_TRUE(shape.return_offset == -24 && shape.fp_offset == -32);
    ASSERT_TRUE(
        cpu_frame_pointer_height(&code, (uint64_t)with_locals, (uint64_t)after_call, &height));
    ASSERT_EQ(height, 80);
}

/* It has no CFI, no way out that can be followed, and its record at the bottom of its frame. */
__asm__(".text\n"
        "opaque: stp x29, x30, [sp, -96]!\n mov x29, sp\n bl sigwalk_walk_self\n"
        "  ldp x29, x30, [sp]\n mov x1, 96\n add sp, sp, x1\n ret\n");
extern void opaque(struct sigwalk_stack *) __attribute__((visibility("hidden")));

TEST(frames, cfi_takes_over_again_after_a_frame_pointer)
{
    opaque(&stack);
    ASSERT_TRUE(frames[1].flags & SIGWALK_FRAME_GUESSED);
    ASSERT_EQ(frames[2].pc, __builtin_return_address(0));
    ASSERT_STREQ(sigwalk_stop_name(stack.stop), "root");
}

TEST(frames, a_computed_jump_in_a_leaf_keeps_the_link_register)
{
    struct cpu_frame_shape shape;
    const uint32_t jump_then_return[] = {0xd61f0120, 0xd65f03c0}; /* br x9; ret */
    ASSERT_TRUE(cpu_shape_from_code(&code, (uint64_t)jump_then_return, false, &shape));
    ASSERT_TRUE(!shape.certain && !shape.return_offset && !shape.cfa_offset);
}

/* The compiler's CFI is the reference for what is read from its instructions. */
TEST(frames, shapes_read_from_libc_agree_with_its_cfi)
{
    struct dl_find_object libc;
    ASSERT_EQ(_dl_find_object((void *)qsort, &libc), 0);
    uint64_t start = (uint64_t)libc.dlfo_map_start, end = (uint64_t)libc.dlfo_map_end;
    struct cfi_tables tables = {.header = (uint64_t)libc.dlfo_eh_frame};
    size_t tried = 0, found = 0, wrong = 0;
    for (uint64_t pc = start; pc < end; pc += 4 * 37) {
        struct cfi_source source = {libc.dlfo_map_start, start, end - start, NULL, 1 << 20};
        struct cfi_entry entry;
        struct cfi_row row;
        struct cpu_frame_shape shape;
        if (cfi_find_entry(&source, &tables, pc, &entry) != CFI_OK ||
            cfi_decode_row(&source, &tables, &entry, pc, &row) != CFI_OK ||
            row.cfa_register != CPU_SP)
            continue;
        tried++;
        if (!cpu_shape_from_code(&code, pc, false, &shape) || shape.from_fp)
            continue;
        found++;
        wrong += shape.cfa_offset != row.cfa_offset ||
                 (shape.return_offset && row.kind[CPU_LINK] == CFI_AT_OFFSET &&
                  shape.return_offset != row.operand[CPU_LINK]);
    }
    ASSERT_GT(tried, 5000);
    ASSERT_GE(found, tried * 9 / 10);
    ASSERT_LE(wrong, found / 100); /* padding, and calls that never return */
}

TEST(frames, only_the_end_of_libgcc_s_unwinder_is_about_to_resume)
{
    const uint32_t *words = dlsym(dlopen("libgcc_s.so.1", RTLD_NOW), "_Unwind_Resume");
    const uint32_t ret = 0xd65f03c0, call_opcode = 0x25;
    ASSERT_TRUE(words);
    size_t end = 0;
    while (words[end] != ret)
        end++;
    /* Back from its return: the epilogue, the debugger's hook, and the call that sets registers. */
    for (size_t i = end - 1, calls = 0; i > 0; i--) {
        calls += words[i] >> 26 == call_opcode;
        bool is_resuming = cpu_is_about_to_resume(&code, (uint64_t)&words[i]);
        ASSERT_MSG(is_resuming == (calls < 2), "at instruction %zu of %zu", i, end);
    }
}
