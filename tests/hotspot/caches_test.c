/* What live walks remember, and when they must forget it. */
#include "fake_walk.h"

static struct fake_vm *vm, in_main;

static void start_in_main(void)
{
    fake_push_entry(vm);
    fake_push_interpreted(vm, fake_method(vm, "Main", "main"), 0);
    in_main = *vm;
}

/* Each class takes every address of the one before. Gives the classes of its two frames. */
static const char *run_new_class(const char *name)
{
    in_main.compile_count = vm->compile_count;
    *vm = in_main;
    uint64_t method = fake_method(vm, name, "run");
    fake_push_fixed(vm, fake_nmethod(vm, &method, 1));
    fake_push_interpreted(vm, method, 0);
    fake_call_native(vm);
    struct walked walked = walk_fake_live(vm);
    return text_of("%s %s", sigwalk_name_get(walked.frames[1].name)->holder,
                   sigwalk_name_get(walked.frames[2].name)->holder);
}

TEST(caches, with_no_counters_a_class_is_told_from_an_unloaded_one_by_its_name)
{
    vm = fake_vm_create(17);
    start_in_main();
    ASSERT_STREQ(run_new_class("Hot0001"), "Hot0001 Hot0001");
    ASSERT_STREQ(run_new_class("Hot0002"), "Hot0002 Hot0002");
}

TEST(caches, names_are_read_again_only_when_a_class_has_been_unloaded)
{
    vm = fake_vm_create(17);
    uint64_t *unloaded = fake_add_counters(vm);
    start_in_main();
    /* The first walk finds the counter. */
    fake_call_native(vm);
    walk_fake_live(vm);
    ASSERT_STREQ(run_new_class("Hot0001"), "Hot0001 Hot0001");
    ASSERT_STREQ(run_new_class("Hot0002"), "Hot0001 Hot0001");
    ++*unloaded;
    ASSERT_STREQ(run_new_class("Hot0002"), "Hot0002 Hot0002");
}
