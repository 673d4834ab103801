#include "fake_walk.h"

#include <sys/mman.h>

static struct fake_vm *vm;

/* C, called by a stub, called by compiled work(), called by interpreted main(). */
static void call_from_stub(void)
{
    vm = fake_vm_create(17);
    uint64_t work = fake_method(vm, "Main", "work");
    fake_push_entry(vm);
    fake_push_interpreted(vm, fake_method(vm, "Main", "main"), 0);
    fake_push_fixed(vm, fake_nmethod(vm, &work, 1));
    fake_push_fixed(vm, fake_blob(vm, "stub", FAKE_FRAME_SIZE) + 8);
    fake_call_native(vm);
}

static void call_from_interpreter(void)
{
    vm = fake_vm_create(8);
    fake_push_entry(vm);
    fake_push_interpreted(vm, fake_method(vm, "Main", "main"), 0);
    fake_call_native(vm);
}

static uint64_t anchor_sp(void)
{
    return fake_get(vm->anchor, vm->layout.anchor_sp);
}

static void expect_refusal(enum sigwalk_reason reason)
{
    struct walked walked = walk_fake(vm);
    ASSERT_STREQ(sigwalk_stop_name(walked.stop), sigwalk_stop_name(reason));
    ASSERT_STREQ(walked.text, "C");
}

TEST(anchor, one_with_no_pc_is_completed_in_a_copy)
{
    call_from_stub();
    struct walked walked = walk_fake(vm);
    ASSERT_STREQ(walked.text, "C stub work main call_stub");
    ASSERT_TRUE(walked.frames[1].flags & SIGWALK_FRAME_GUESSED);
    ASSERT_EQ(fake_get(vm->anchor, vm->layout.anchor_pc), 0);
}

TEST(anchor, its_own_pc_comes_before_the_stack_s)
{
    call_from_stub();
    fake_put(vm->anchor, vm->layout.anchor_pc, fake_word(anchor_sp())[-1]);
    fake_word(anchor_sp())[-1] = 0;
    ASSERT_STREQ(walk_fake(vm).text, "C stub work main call_stub");
}

TEST(anchor, an_interpreted_frame_is_found_by_its_fp)
{
    call_from_interpreter();
    ASSERT_STREQ(walk_fake(vm).text, "C main call_stub");
}

TEST(anchor, the_thread_and_its_anchors_may_be_read_only)
{
    vm = fake_vm_create(25);
    fake_push_everything(vm);
    const char *expected = walk_fake(vm).text;
    ASSERT_EQ(mprotect(vm->memory, FAKE_SIZE, PROT_READ), 0);
    ASSERT_CONTAINS(expected, "call_stub resolve_static_call");
    ASSERT_STREQ(walk_fake_live(vm).text, expected);
}

TEST(anchor, a_null_one_leaves_the_native_reason)
{
    call_from_stub();
    fake_put(vm->anchor, vm->layout.anchor_sp, 0);
    expect_refusal(SIGWALK_STOP_UNKNOWN_CODE);
}

TEST(anchor, a_thread_that_the_vm_does_not_list_has_none)
{
    call_from_stub();
    fake_put(fake_get(vm->thread, vm->layout.thread_os), vm->layout.os_thread_id, FAKE_TID + 1);
    expect_refusal(SIGWALK_STOP_UNKNOWN_CODE);
}

TEST(anchor, a_java_thread_that_the_vm_does_not_list_is_reported)
{
    vm = fake_vm_create(17);
    fake_push_entry(vm);
    fake_put(fake_get(vm->thread, vm->layout.thread_os), vm->layout.os_thread_id, FAKE_TID + 1);
    ASSERT_EQ(walk_fake(vm).stop, SIGWALK_STOP_NO_RUNTIME_THREAD);
}

TEST(anchor, a_misaligned_one_is_refused)
{
    call_from_stub();
    fake_put(vm->anchor, vm->layout.anchor_sp, anchor_sp() + 4);
    expect_refusal(SIGWALK_STOP_ANCHOR_MISALIGNED);
}

TEST(anchor, one_off_the_stack_is_refused)
{
    call_from_stub();
    fake_put(vm->anchor, vm->layout.anchor_sp, vm->stack_high + 64);
    expect_refusal(SIGWALK_STOP_ANCHOR_OFF_STACK);
    fake_put(vm->anchor, vm->layout.anchor_sp, vm->stack_low - 64);
    expect_refusal(SIGWALK_STOP_ANCHOR_OFF_STACK);
}

TEST(anchor, one_below_the_cursor_is_refused)
{
    call_from_stub();
    fake_put(vm->anchor, vm->layout.anchor_sp, vm->sp - 64);
    expect_refusal(SIGWALK_STOP_ANCHOR_BELOW_CURSOR);
}

TEST(anchor, one_whose_pc_is_not_the_vm_s_is_refused)
{
    call_from_stub();
    fake_word(anchor_sp())[-1] = FAKE_NATIVE_PC;
    expect_refusal(SIGWALK_STOP_ANCHOR_BAD_PC);
    fake_word(anchor_sp())[-1] = vm->next_code + 256;
    expect_refusal(SIGWALK_STOP_ANCHOR_BAD_PC);
}

TEST(anchor, one_whose_frame_has_no_return_address_is_refused)
{
    call_from_stub();
    fake_word(anchor_sp() + FAKE_FRAME_SIZE)[-1] = 0;
    expect_refusal(SIGWALK_STOP_ANCHOR_BAD_FRAME);
}

TEST(anchor, one_whose_fp_is_not_written_yet_is_refused)
{
    call_from_interpreter();
    fake_put(vm->anchor, vm->layout.anchor_fp, 0);
    expect_refusal(SIGWALK_STOP_ANCHOR_BAD_FRAME);
    fake_put(vm->anchor, vm->layout.anchor_fp, anchor_sp() + 32);
    expect_refusal(SIGWALK_STOP_ANCHOR_BAD_FRAME);
}

TEST(anchor, a_saved_one_is_checked_like_the_thread_s)
{
    call_from_stub();
    fake_put(vm->anchor, vm->layout.anchor_sp, anchor_sp() + 4);
    fake_push_entry(vm);
    fake_push_interpreted(vm, fake_method(vm, "Main", "callback"), 0);
    fake_call_native(vm);
    struct walked walked = walk_fake(vm);
    ASSERT_STREQ(walked.text, "C callback call_stub");
    ASSERT_EQ(walked.stop, SIGWALK_STOP_ANCHOR_MISALIGNED);
}

TEST(anchor, an_upcall_stub_saves_one_too)
{
    vm = fake_vm_create(25);
    fake_push_entry(vm);
    fake_push_interpreted(vm, fake_method(vm, "Main", "main"), 0);
    fake_call_native(vm);
    uint64_t code = fake_blob(vm, "upcall_stub_()V", 0);
    fake_push_fixed(vm, code + 8);
    vm->fp = vm->sp + FAKE_FRAME_SIZE - 16;
    fake_put(fake_blob_of(code), vm->layout.upcall_data, 8);
    for (int i = 0; i < 3; i++)
        fake_word(vm->sp + 8)[i] = fake_word(vm->anchor)[i];
    fake_push_interpreted(vm, fake_method(vm, "Main", "callback"), 0);
    fake_call_native(vm);
    ASSERT_STREQ(walk_fake(vm).text, "C callback upcall_stub_()V main call_stub");
}
