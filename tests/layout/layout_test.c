#include "shell.h"

#define CHECK "$SOURCE/tests/layout/check-includes.sh"

TEST(includes, follow_the_layout)
{
    struct outcome outcome = run(CHECK " $SOURCE");
    ASSERT_MSG(outcome.status == 0, "%s%s", outcome.out, outcome.err);
}

/* Makes a small tree that passes, adds one include to it, and expects the complaint. */
static void expect_refusal(const char *file, const char *included, const char *complaint)
{
    RUN_OK("rm -rf tree && mkdir tree && cd tree && "
           "mkdir -p include/sigwalk arch/cpu src/{os/handler,walk,runtimes/{a,b},writer} && "
           "touch include/sigwalk/walk.h arch/cpu/cpu.h src/os/{system.{c,h},handler/hash.h} "
           "src/walk/walker.h src/runtimes/b/b.h src/writer/output.h && "
           "printf '#include \"%%s\"\\n' output.h os/system.h >src/writer/writer.h && "
           "printf '#include \"%%s\"\\n' sigwalk/walk.h cpu.h os/handler/hash.h "
           ">src/runtimes/a/a.c && " CHECK " .");
    struct outcome outcome =
        run("cd tree && mkdir -p $(dirname %s) && echo '#include %s' >>%s && " CHECK " .", file,
            included, file);
    ASSERT_EQ(outcome.status, 1);
    ASSERT_CONTAINS(outcome.out, complaint);
}

TEST(includes, of_a_later_folder_are_refused)
{
    expect_refusal("src/os/system.c", "\"writer/writer.h\"", "from a later folder");
    expect_refusal("src/os/system.c", "<writer/writer.h>", "from a later folder");
    expect_refusal("src/os/system.c", "\"../writer/writer.h\"", "from a later folder");
    expect_refusal("arch/cpu/cpu.h", "\"walk/walker.h\"", "from a later folder");
}

TEST(includes, of_internals_by_a_plug_in_are_refused)
{
    expect_refusal("src/runtimes/a/a.c", "\"walk/walker.h\"", "not the public interface");
    expect_refusal("src/runtimes/a/a.c", "\"runtimes/b/b.h\"", "not the public interface");
}

TEST(includes, in_a_cycle_are_refused)
{
    expect_refusal("src/writer/output.h", "\"writer/writer.h\"", "headers include each other");
}

TEST(includes, in_an_unknown_folder_are_refused)
{
    expect_refusal("src/misc/util.c", "<stdio.h>", "in no folder of the layout");
}
