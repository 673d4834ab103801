#include "fake_walk.h"

#include "runtimes/hotspot/attach.h"

#include <stdlib.h>
#include <string.h>

static struct fake_vm *vm;

static void start_in_main(unsigned version)
{
    vm = fake_vm_create(version);
    fake_push_entry(vm);
    fake_push_interpreted(vm, fake_method(vm, "Main", "main"), 0);
}

/* Compiled frames are whole when a method that they called is on top. */
static void call_leaf(void)
{
    fake_push_interpreted(vm, fake_method(vm, "Main", "leaf"), 0);
    fake_call_native(vm);
}

static void walk_everything(const void *version)
{
    vm = fake_vm_create((uintptr_t)version);
    fake_push_everything(vm);
    const char *expected = text_of("C DeoptimizationBlob e d fill c %s<clinit> call_stub "
                                   "resolve_static_call f* e* d* c* b* a main call_stub",
                                   vm->layout.version >= 21 ? "b a enterSpecial " : "");
    struct walked copied = walk_fake(vm);
    ASSERT_STREQ(copied.text, expected);
    for (int round = 0; round < 2; round++) {
        struct walked live = walk_fake_live(vm);
        ASSERT_EQ(live.count, copied.count);
        ASSERT_EQ(memcmp(live.frames, copied.frames, live.count * sizeof live.frames[0]), 0);
    }
}

BEFORE_TESTS static void register_versions(void)
{
    test_register("frames", "each_kind_on_jdk_8", walk_everything, (void *)8, __FILE__, __LINE__);
    test_register("frames", "each_kind_on_jdk_17", walk_everything, (void *)17, __FILE__, __LINE__);
    test_register("frames", "each_kind_on_jdk_25", walk_everything, (void *)25, __FILE__, __LINE__);
}

TEST(frames, a_method_has_its_name_line_and_tier)
{
    start_in_main(25);
    uint64_t work = fake_method(vm, "app/Work+0x1234", "work"), pc = fake_nmethod(vm, &work, 1);
    fake_put(fake_blob_of(pc - FAKE_CALL_OFFSET), vm->layout.nmethod_level, 3);
    fake_push_fixed(vm, pc);
    fake_push_interpreted(vm, work, 25);
    fake_call_native(vm);
    struct walked walked = walk_fake(vm);
    const struct sigwalk_name *name = sigwalk_name_get(walked.frames[1].name);
    ASSERT_STREQ(name->holder, "app.Work/0x1234");
    ASSERT_STREQ(name->signature, "()V");
    ASSERT_STREQ(name->file, "Fake.java");
    ASSERT_EQ(walked.frames[1].kind, SIGWALK_FRAME_INTERPRETED);
    ASSERT_EQ(walked.frames[1].position, 25);
    ASSERT_EQ(walked.frames[1].line, 300);
    ASSERT_EQ(walked.frames[2].kind, SIGWALK_FRAME_BASELINE);
    ASSERT_EQ(walked.frames[2].position, 5);
    ASSERT_EQ(walked.frames[2].line, 11);
    ASSERT_EQ(walked.frames[3].line, 10);
}

TEST(frames, modified_utf8_becomes_utf8)
{
    start_in_main(17);
    fake_push_interpreted(
        vm, fake_method(vm, "Main", "é€\xed\xa0\xbd\xed\xb8\x80\xc0\x80\xed\xa0\xbd!"), 0);
    fake_call_native(vm);
    ASSERT_STREQ(walk_fake(vm).text, "C é€😀��! main call_stub");
}

TEST(frames, a_very_long_name_is_cut)
{
    start_in_main(17);
    fake_push_interpreted(vm, fake_method(vm, text_of("%03000d", 0), "work"), 0);
    fake_call_native(vm);
    struct walked walked = walk_fake(vm);
    ASSERT_STREQ(walked.text, "C work main call_stub");
    ASSERT_GT(strlen(sigwalk_name_get(walked.frames[1].name)->holder), 1000);
}

TEST(frames, a_freed_method_is_not_named_from_the_cache)
{
    start_in_main(17);
    uint64_t work = fake_method(vm, "Main", "work"), pc = fake_nmethod(vm, &work, 1);
    fake_push_fixed(vm, pc);
    call_leaf();
    ASSERT_STREQ(walk_fake_live(vm).text, "C leaf work main call_stub");
    fake_put(fake_blob_of(pc - FAKE_CALL_OFFSET) - vm->layout.block_size, vm->layout.block_used, 0);
    struct walked walked = walk_fake_live(vm);
    ASSERT_STREQ(walked.text, "C leaf");
    ASSERT_EQ(walked.stop, SIGWALK_STOP_BAD_RUNTIME_CODE);
}

TEST(frames, a_return_address_that_is_not_a_call_s_is_refused)
{
    start_in_main(17);
    uint64_t work = fake_method(vm, "Main", "work");
    fake_push_fixed(vm, fake_nmethod(vm, &work, 1) - 4);
    call_leaf();
    struct walked walked = walk_fake(vm);
    ASSERT_STREQ(walked.text, "C leaf");
    ASSERT_EQ(walked.stop, SIGWALK_STOP_BAD_RUNTIME_FRAME);
}

TEST(frames, a_frame_with_no_method_is_refused)
{
    start_in_main(17);
    fake_word(vm->fp)[-3] = vm->thread;
    call_leaf();
    ASSERT_EQ(walk_fake(vm).stop, SIGWALK_STOP_BAD_METHOD);
}

TEST(frames, a_stub_is_named_by_the_smallest_range)
{
    start_in_main(17);
    uint64_t code = fake_blob(vm, "StubRoutines (2)", 0);
    vm->pc = code + 20;
    ASSERT_STREQ(walk_fake(vm).text, "StubRoutines (2)");
    hotspot_add_stub("group", code, 64);
    hotspot_add_stub("jbyte_arraycopy", code + 16, 8);
    hotspot_add_stub("group", code, 64);
    struct walked walked = walk_fake(vm);
    ASSERT_STREQ(walked.text, "jbyte_arraycopy");
    ASSERT_EQ(walked.stop, SIGWALK_STOP_UNKNOWN_STUB_FRAME);
}

TEST(frames, a_damaged_record_of_deoptimisation_is_refused)
{
    vm = fake_vm_create(17);
    fake_push_everything(vm);
    fake_put(fake_get(vm->thread, vm->layout.thread_deopt), vm->layout.deopt_count, 3);
    ASSERT_EQ(walk_fake(vm).stop, SIGWALK_STOP_DEOPTIMIZING);
}

TEST(frames, another_thread_s_chunk_is_refused)
{
    start_in_main(25);
    uint64_t work = fake_method(vm, "Main", "work"), chunk = fake_push_continuation(vm, work, work);
    call_leaf();
    ASSERT_STREQ(walk_fake(vm).text, "C leaf work work enterSpecial main call_stub");
    fake_word(chunk)[6] += 8;
    struct walked walked = walk_fake(vm);
    ASSERT_STREQ(walked.text, "C leaf");
    ASSERT_EQ(walked.stop, SIGWALK_STOP_FROZEN_FRAMES);
}

TEST(frames, frozen_frames_are_not_read_during_a_collection)
{
    start_in_main(25);
    uint64_t work = fake_method(vm, "Main", "work");
    fake_push_continuation(vm, work, work);
    call_leaf();
    fake_put(*fake_word(vm->layout.heap), vm->layout.heap_in_pause, true);
    struct walked walked = walk_fake(vm);
    ASSERT_STREQ(walked.text, "C leaf");
    ASSERT_EQ(walked.stop, SIGWALK_STOP_FROZEN_FRAMES);
}

TEST(frames, deoptimising_the_last_thawed_frame_hides_no_frozen_one)
{
    start_in_main(25);
    uint64_t work = fake_method(vm, "Main", "work");
    fake_push_fixed(vm, fake_blob(vm, "native nmethod", FAKE_FRAME_SIZE) + 8);
    fake_push_deoptimizer(vm, &work, 1);
    fake_call_native(vm);
    struct walked walked = walk_fake(vm);
    ASSERT_STREQ(walked.text, "C DeoptimizationBlob work");
    ASSERT_EQ(walked.stop, SIGWALK_STOP_FROZEN_FRAMES);
}

TEST(frames, walks_of_damaged_memory_end)
{
    vm = fake_vm_create(25);
    fake_push_everything(vm);
    size_t whole = walk_fake(vm).count, cut = 0;
    struct sigwalk_registers registers = fake_registers(vm);
    struct sigwalk_reader reader = fake_reader(vm);
    for (uint64_t *word = (uint64_t *)vm->memory; (uint64_t)word < vm->stack_high; word++) {
        uint64_t saved = *word, values[] = {0, -1, saved + 8, saved - 1, (uint64_t)word, vm->sp};
        for (size_t i = 0; saved && i < sizeof values / sizeof *values; i++) {
            struct sigwalk_frame frames[64];
            struct sigwalk_stack stack = SIGWALK_STACK_INIT(frames, 64);
            *word = values[i];
            ASSERT_EQ(sigwalk_walk_registers(&registers, &reader, &stack), 0);
            ASSERT_NE(stack.stop, SIGWALK_STOP_ROOT);
            cut += stack.count < whole;
        }
        *word = saved;
    }
    ASSERT_GT(cut, 100);
}
