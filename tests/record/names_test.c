/* Code has its full names, static functions included, wherever its file is or has gone. */
#include "record.h"

#define AS_NOBODY "setpriv --reuid 65534 --regid 65534 --clear-groups "

/* Root has ways to a deleted file that others lack, so root tries as another user too. */
static void check_names(const void *argument)
{
    const char *const *row = argument;
    const char *user = geteuid() == 0 ? AS_NOBODY : "";
    RUN_OK("chmod 777 .; mkdir bin lib; cp \"$AGENT\" lib; cp \"$BUILD\"/bin/sigwalk " PROGRAM(
               "unpacker") "bin; cp %s file",
           row[1]);
    const char *const ways[] = {"bin/" RECORD, text_of("%s bin/" RECORD, user),
                                "LD_PRELOAD=$PWD/lib/libsigwalk-agent.so"};
    for (size_t i = 0; i < sizeof ways / sizeof ways[0]; i++) {
        RUN_OK("rm -f sigwalk.data; FILE=file %s bin/record_unpacker %s", ways[i], row[0]);
        ASSERT_SHARE(collapsed(""), row[2], 0.8);
    }
}

BEFORE_TESTS static void register_places(void)
{
    static const char *const rows[][3] = {
        {"deleted_library", HOST("libplugin_alpha.so"), ";plugin_run;alpha_work;burn"},
        {"library_in_memory", HOST("libplugin_alpha.so"), ";plugin_run;alpha_work;burn"},
        {"program_in_memory", WORK, ";main;compute;burn"},
        {"code_on_huge_pages", WORK, ";main;code_on_huge_pages;burn"},
    };
    for (size_t i = 0; i < sizeof rows / sizeof rows[0]; i++)
        test_register("names", rows[i][0], check_names, rows[i], __FILE__, __LINE__);
}

TEST(names, of_a_program_that_a_build_makes_runs_and_overwrites)
{
    RUN_OK("cp " HOST("split") " other; " RECORD "sh -c 'cp \"$0\" try; ./try compute 300; rm try;"
                               " cp other try; ./try; rm try' " WORK);
    ASSERT_GE(weight_of(collapsed(""), ";main;compute;burn"), 250 * MS);
    ASSERT_CONTAINS(collapsed(""), ";main;heavy;burn");
}

TEST(names, outlive_a_deploy_in_the_middle_of_a_loop)
{
    RUN_OK("cp " WORK " server; " RECORD "--loop 300ms -o part-%%n sh -c './server compute 1200 &"
           " until [ -e part-1 ]; do sleep 0.02; done; rm server; cp /bin/true server; wait'");
    ASSERT_SHARE(collapsed("part-3 -p server"), ";main;compute;burn", 0.9);
}

TEST(names, are_kept_without_keeping_a_file_system_busy)
{
    require_root_for("unshare -m true");
    RUN_OK("mkdir disk; " RECORD
           "unshare -m sh -c 'mount -t tmpfs none disk && cp \"$0\" disk/work &&"
           " disk/work compute 300 && umount disk' " WORK);
    ASSERT_SHARE(collapsed(""), ";main;compute;burn", 0.8);
}

/* Each name lasts for fewer samples than the handler would otherwise remember one. */
TEST(names, of_a_thread_follow_each_rename_at_once)
{
    RUN_OK("echo '#include \"host.h\"\n#include <pthread.h>\n#include <sys/prctl.h>\n"
           "static FRAME void in_left(void) { burn(20); }\n"
           "static FRAME void in_right(void) { burn(20); }\n"
           "int main(void) { for (int i = 0; i < 10; i++) {"
           " pthread_setname_np(pthread_self(), \"left\"); in_left();"
           " prctl(PR_SET_NAME, \"right\"); in_right(); } }' |"
           "gcc -O1 -pthread -I$SOURCE/stress/hosts -x c - && " RECORD "./a.out");
    const char *left = RUN_OK("sigwalk report -f collapsed --thread left");
    const char *right = RUN_OK("sigwalk report -f collapsed --thread right");
    ASSERT_CONTAINS(left, "in_left");
    ASSERT_LACKS(left, "in_right");
    ASSERT_CONTAINS(right, "in_right");
    ASSERT_LACKS(right, "in_left");
}
