#include "stacks.h"

#include <sigwalk/sigwalk.h>
#include <sigwalk/symbolizer.h>

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static struct sigwalk_frame frames[64];
static const struct sigwalk_named_frame *const *named;

__attribute__((noinline)) static void walk(void)
{
    struct sigwalk_stack stack = SIGWALK_STACK_INIT(frames, 64);
    ASSERT_EQ(sigwalk_walk_self(&stack), 0);
}

/* Leaves frames[1] in a library that was loaded by a relative path. */
static void walk_through_library(void)
{
    RUN_OK("printf '%%s\\n' 'static inline void inner(void (*f)(void)) {' 'f();' '}'"
           " 'int outer(void (*f)(void)) {' 'inner(f);' 'return 1; }' >lib.c &&"
           "gcc -g -O2 -fPIC -shared -Wl,--build-id -o lib.so lib.c");
    ASSERT_EQ(chdir(scratch_dir()), 0);
    int (*outer)(void (*)(void)) = dlsym(dlopen("./lib.so", RTLD_NOW), "outer");
    outer(walk);
}

static int name_frame(struct sigwalk_symbolizer *symbolizer, size_t index)
{
    return sigwalk_symbolize(symbolizer, sigwalk_module_get(frames[index].module), frames[index].pc,
                             frames[index].flags, &named);
}

TEST(symbolizer, gives_inlined_frames_and_the_lines_of_calls)
{
    walk_through_library();
    ASSERT_EQ(chdir("/"), 0);
    struct sigwalk_symbolizer *symbolizer = sigwalk_symbolizer_open();
    ASSERT_EQ(name_frame(symbolizer, 1), 2);
    const struct sigwalk_named_frame *inner = named[0], *outer = named[1];
    ASSERT_EQ(name_frame(symbolizer, 0), 1);
    ASSERT_STREQ(named[0]->function, "walk");
    ASSERT_STREQ(named[0]->module, realpath("/proc/self/exe", (char[4096]){0}));
    ASSERT_STREQ(text_of("%s:%u %s:%u", inner->function, inner->line, outer->function, outer->line),
                 "inner:2 outer:5");
    ASSERT_CONTAINS(inner->file, "/lib.c");
    ASSERT_EQ(inner->kind, SIGWALK_FRAME_INLINED);
    ASSERT_EQ(outer->kind, SIGWALK_FRAME_NATIVE);
    ASSERT_FALSE(sigwalk_symbolizer_warning(symbolizer, 0));
    sigwalk_symbolizer_close(symbolizer);
}

TEST(symbolizer, takes_no_name_from_a_file_that_was_replaced)
{
    walk_through_library();
    RUN_OK("gcc -Douter=other -g -O2 -fPIC -shared -o new.so lib.c && mv new.so lib.so");
    struct sigwalk_symbolizer *symbolizer = sigwalk_symbolizer_open();
    ASSERT_EQ(name_frame(symbolizer, 1), 1);
    ASSERT_CONTAINS(named[0]->function, "lib.so+0x");
    ASSERT_CONTAINS(sigwalk_symbolizer_warning(symbolizer, 0), "lib.so has changed");
    sigwalk_symbolizer_close(symbolizer);
}

TEST(symbolizer, refuses_bad_arguments)
{
    walk();
    const struct sigwalk_module *module = sigwalk_module_get(frames[0].module);
    struct sigwalk_symbolizer *symbolizer = sigwalk_symbolizer_open();
    ASSERT_EQ(sigwalk_symbolize(symbolizer, NULL, frames[0].pc, 0, &named), -EINVAL);
    ASSERT_EQ(sigwalk_symbolize(NULL, module, frames[0].pc, 0, &named), -EINVAL);
    ASSERT_EQ(sigwalk_symbolize(symbolizer, module, frames[0].pc, 0, NULL), -EINVAL);
    ASSERT_EQ(sigwalk_symbolize(symbolizer, &(struct sigwalk_module){0}, 1, 0, &named), -EINVAL);
    ASSERT_EQ(sigwalk_symbolize(symbolizer, module, module->end + 1, 0, &named), -ERANGE);
    sigwalk_symbolizer_close(symbolizer);
    sigwalk_symbolizer_close(NULL);
}
