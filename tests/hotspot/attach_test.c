#include "java.h"

#include "runtimes/hotspot/attach.h"
#include "runtimes/hotspot/layout.h"

#include <sigwalk/hotspot.h>
#include <sigwalk/walk.h>

#include <dlfcn.h>
#include <errno.h>

static char problem[200];

static void *load(const char *path)
{
    void *library = dlopen(path, RTLD_LAZY);
    ASSERT_MSG(library, "%s", dlerror());
    return library;
}

static void expect_native_walks_only(void)
{
    struct sigwalk_frame frames[64];
    struct sigwalk_stack stack = SIGWALK_STACK_INIT(frames, 64);
    sigwalk_walk_self(&stack);
    ASSERT_EQ(stack.stop, SIGWALK_STOP_ROOT);
    ASSERT_FALSE(hotspot_layout());
}

TEST(attach, says_that_there_is_no_jvm)
{
    ASSERT_EQ(sigwalk_hotspot_attach(), -ENOENT);
    ASSERT_FALSE(hotspot_flag_address("UseG1GC"));
}

TEST(attach, refuses_a_jvm_that_is_not_hotspot)
{
    load(BUILD_DIR "/tests/lib/foreign/libjvm.so");
    ASSERT_EQ(hotspot_attach(problem, sizeof problem), -ENOTSUP);
    ASSERT_CONTAINS(problem, "not HotSpot");
    expect_native_walks_only();
}

TEST(attach, waits_for_the_tables_and_names_what_they_lack)
{
    void *library = load(BUILD_DIR "/tests/lib/unknown/libjvm.so");
    ASSERT_EQ(sigwalk_hotspot_attach(), -EAGAIN);
    ((void (*)(void))dlsym(library, "finish_loading"))();
    ASSERT_EQ(hotspot_attach(problem, sizeof problem), -ENOTSUP);
    ASSERT_STREQ(problem, "it does not describe Threads::_thread_list");
    expect_native_walks_only();
}

TEST(attach, works_twice_and_before_the_vm_is_created)
{
    load(RUN_OK("find '%s/' -path '*/server/libjvm.so' -printf %%p -quit", jdk_home()));
    ASSERT_EQ(sigwalk_hotspot_attach(), 0);
    ASSERT_EQ(sigwalk_hotspot_attach(), 0);
    ASSERT_EQ(hotspot_layout()->version, jdk_version());
    ASSERT_TRUE(hotspot_flag_address("DebugNonSafepoints"));
    ASSERT_FALSE(hotspot_flag_address("NoSuchFlag"));
    ASSERT_EQ(hotspot_thread_id(8), 0);
}
