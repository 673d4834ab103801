/* JDKs that cannot be installed, made by editing the tables of one that can. */
#include "java.h"
#include "runtimes/hotspot/layout.h"
#include "runtimes/hotspot/tables.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

static void *library;
static struct vm_tables tables;
static struct vm_layout layout;
static char problem[256];

static void load_jvm(void)
{
    if (jdk_version() < 17)
        SKIP("these edits are to the tables of JDK 17 and later");
    library = dlopen(RUN_OK("find '%s/' -path '*/server/libjvm.so' -printf %%p -quit", jdk_home()),
                     RTLD_NOW);
    ASSERT_MSG(library, "%s", dlerror());
    ASSERT_TRUE(!vm_tables_open(library, &tables));
}

static int read_layout(void)
{
    return vm_layout_read(library, &layout, problem, sizeof problem);
}

static void set_version(unsigned version)
{
    struct vm_member member;
    ASSERT_TRUE(vm_tables_member(&tables, "Abstract_VM_Version::_vm_major_version", &member));
    *(unsigned *)member.address = version;
}

/* Renames each member whose name starts with `prefix`. */
static void rename_members(const char *prefix, const char *class, const char *name)
{
    unsigned count = 0;
    for (const char *row = tables.members; *(char **)(row + tables.member_class);
         row += tables.member_stride) {
        const char **old_name = (const char **)(row + tables.member_name);
        if (strncmp(*old_name, prefix, strlen(prefix)) != 0)
            continue;
        *(const char **)(row + tables.member_class) = class;
        *old_name = name;
        count++;
    }
    ASSERT_MSG(count > 0, "no member starts with %s", prefix);
}

TEST(layout, jdk_14_lists_its_threads)
{
    load_jvm();
    set_version(14);
    ASSERT_EQ(read_layout(), 0);
    ASSERT_TRUE(!layout.thread_next.size && layout.list_length.size && layout.list_data.size);
}

TEST(layout, jdk_26_has_other_names_and_one_handler)
{
    load_jvm();
    ASSERT_EQ(read_layout(), 0);
    struct vm_layout before = layout;
    set_version(26);
    rename_members("_deopt_handler_", "nmethod", "_deopt_handler_entry_offset");
    rename_members("_deopt_mh_handler_", "nmethod", "gone");
    rename_members("_metadata._", "oopDesc", "_compressed_klass");
    ASSERT_EQ(read_layout(), 0);
    ASSERT_EQ(layout.nmethod_deopt.offset, before.nmethod_deopt.offset);
    ASSERT_EQ(layout.nmethod_deopt_handle.size, 0);
    ASSERT_EQ(layout.object_klass.offset, before.object_klass.offset);
    ASSERT_EQ(layout.klass_fields.size, before.klass_fields.size);
}

TEST(layout, a_jdk_whose_objects_are_unknown_loses_only_frozen_frames)
{
    load_jvm();
    rename_members("_metadata._", "oopDesc", "gone");
    ASSERT_EQ(read_layout(), 0);
    ASSERT_EQ(layout.klass_fields.size, 0);
}

TEST(layout, a_jdk_that_has_moved_a_frame_s_slot_is_refused)
{
    load_jvm();
    const char *name = "frame::interpreter_frame_sender_sp_offset", *row = tables.constants;
    while (strcmp(*(char **)(row + tables.constant_name), name) != 0)
        row += tables.constant_stride;
    *(int32_t *)(row + tables.constant_value) = -2;
    ASSERT_EQ(read_layout(), -ENOTSUP);
    ASSERT_CONTAINS(problem, name);
}
