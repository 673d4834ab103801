/* Generated code that is interrupted, on the made-up VM. */
#include "fake_walk.h"

#include <string.h>

#define LEAVE_FRAME "\x48\x83\xc4\x20\x5d\xc3" /* add $32, %rsp; pop %rbp; ret */

static struct fake_vm *vm;

/* In a method whose frame is whole. */
static void interrupt_at(const char *code, size_t size)
{
    vm = fake_vm_create(17);
    fake_push_entry(vm);
    fake_push_interpreted(vm, fake_method(vm, "Main", "main"), 0);
    uint64_t work = fake_method(vm, "Main", "work");
    fake_push_fixed(vm, fake_nmethod(vm, &work, 1) - FAKE_CALL_OFFSET + 8);
    memcpy((void *)vm->pc, code, size);
}

TEST(java_code, a_pc_is_remembered_until_its_code_is_freed)
{
    interrupt_at(LEAVE_FRAME, sizeof LEAVE_FRAME);
    ASSERT_STREQ(walk_fake_live(vm).text, "work main call_stub");
    /* Running this would lose the fp. */
    memcpy((void *)vm->pc, "\x5d\x58\x58\x58\x58\xc3", 6);
    ASSERT_STREQ(walk_fake(vm).text, "work");
    ASSERT_STREQ(walk_fake_live(vm).text, "work main call_stub");
    fake_put(fake_blob_of(vm->pc - 8) - vm->layout.block_size, vm->layout.block_used, 0);
    ASSERT_EQ(walk_fake_live(vm).stop, SIGWALK_STOP_BAD_RUNTIME_CODE);
}

TEST(java_code, a_frame_that_has_yet_to_save_its_fp_is_not_remembered_as_whole)
{
    static const char code[] = "\x48\x89\x6c\x24\x20" LEAVE_FRAME; /* mov %rbp, 32(%rsp) */
    interrupt_at(code, sizeof code);
    vm->fp = fake_word(vm->sp)[4];
    fake_word(vm->sp)[4] = 0;
    for (int round = 0; round < 2; round++)
        ASSERT_STREQ(walk_fake_live(vm).text, "work main call_stub");
}

TEST(java_code, a_frame_that_was_whole_by_chance_is_not_remembered)
{
    static const char code[] = "\x48\x8b\x24\x24" LEAVE_FRAME; /* mov (%rsp), %rsp */
    interrupt_at(code, sizeof code);
    for (uint64_t whole = vm->sp; vm->sp > whole - 32; vm->sp -= 16) {
        *fake_word(vm->sp) = whole;
        ASSERT_STREQ(walk_fake_live(vm).text, "work main call_stub");
    }
}

TEST(java_code, a_stub_that_passes_a_call_from_c_back_to_c_is_left)
{
    static const char call[] = "\x90\x90\xe8\0\0\0";
    vm = fake_vm_create(17);
    vm->pc = fake_blob(vm, "jni_fast_GetByteField", 0) + 8;
    memcpy((void *)vm->pc, "\xe9\0\0\0\x10", 5);
    uint64_t caller = fake_allocate(vm, 16);
    memcpy((void *)caller, call, sizeof call);
    *fake_word(vm->sp) = caller + sizeof call;
    ASSERT_STREQ(walk_fake(vm).text, "jni_fast_GetByteField C");
}
