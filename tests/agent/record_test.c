#include "common.h"

#include <signal.h>
#include <unistd.h>

TEST(record, leaves_stdout_and_stdin_alone_and_sums_up_on_stderr)
{
    struct outcome outcome = run("echo hello | sigwalk record -- sh -c 'cat; exit 3'");
    ASSERT_EQ(outcome.status, 3);
    ASSERT_STREQ(outcome.out, "hello\n");
    ASSERT_CONTAINS(outcome.err, "sigwalk.data");
}

TEST(record, keeps_the_earlier_capture)
{
    RUN_OK("sigwalk record -- " WORK " compute 100; sigwalk record -- " WORK " thread 100");
    ASSERT_SHARE(collapsed("sigwalk.data.old"), "main;compute", 0.7);
    ASSERT_SHARE(collapsed(""), "worker", 0.7);
}

TEST(record, passes_a_signal_on)
{
    struct outcome outcome =
        run("sigwalk record -- sh -c 'trap \"echo got it; exit 5\" TERM; : >ready; "
            "while :; do sleep 0.05; done' & until [ -e ready ]; do sleep 0.02; done; "
            "kill -TERM $!; wait $!");
    ASSERT_EQ(outcome.status, 5);
    ASSERT_STREQ(outcome.out, "got it\n");
}

TEST(record, dies_of_the_signal_that_killed_the_command)
{
    ASSERT_STREQ(
        RUN_OK(
            "/usr/bin/python3 -c 'import subprocess as s; print(s.call([\"sigwalk\", \"record\", "
            "\"sh\", \"-c\", \"kill -TERM $$\"]))'"),
        text_of("-%d\n", SIGTERM));
}

TEST(record, gives_the_command_the_terminal)
{
    require_program("script");
    ASSERT_CONTAINS(RUN_OK("script -qec 'sigwalk record -- sh -c \"test -t 0 -a -t 1 && "
                           "echo on a terminal >/dev/tty\"' /dev/null"),
                    "on a terminal");
}

TEST(record, leaves_descriptors_and_dispositions_as_they_were)
{
    const char *look = "sh -c 'ls /proc/self/fd; exec grep -E \"^Sig(Blk|Ign)\" /proc/self/status'";
    ASSERT_STREQ(RUN_OK("sigwalk record -- %s", look), RUN_OK("%s", look));
}

TEST(record, installs_no_fault_handler_so_a_crash_is_the_hosts_own)
{
    const char *line = RUN_OK("sigwalk record -- sed -n 's/^SigCgt://p' /proc/self/status");
    ASSERT_EQ(strtoull(line, NULL, 16) & (1 << (SIGSEGV - 1) | 1 << (SIGBUS - 1)), 0);
}

static void check_refusal(const void *argument)
{
    const char *const *row = argument;
    struct outcome outcome = run("sigwalk record %s", row[1]);
    ASSERT_NE(outcome.status, 0);
    ASSERT_CONTAINS(outcome.err, row[2]);
    ASSERT_EQ(count_lines(outcome.err), 1);
    ASSERT_STREQ(RUN_OK("ls"), "");
}

BEFORE_TESTS static void register_refusals(void)
{
    static const char *const rows[][3] = {
        {"misspelt_option", "--intervl 4ms -- touch ran", "intervl"},
        {"zero_interval", "-i 0ms -- touch ran", "from 10us to 1h"},
        {"negative_interval", "-i -5ms -- touch ran", "is not a time"},
        {"interval_with_no_unit", "-i 10 -- touch ran", "needs a unit"},
        {"unknown_event", "-e cylces -- touch ran", "unknown event 'cylces'"},
        {"unwritable_output", "-o no/such/file -- touch ran", "No such file or directory"},
        {"output_is_a_folder", "-o . -- touch ran", "Is a directory"},
        {"no_command", "-i 4ms", "no command"},
        {"missing_command", "-- no-such-program", "command not found"},
        {"command_is_not_executable", "-- /etc/passwd", "not an executable"},
        {"pid_and_command", "-p 1 -- touch ran", "not both"},
    };
    for (size_t i = 0; i < sizeof rows / sizeof rows[0]; i++)
        test_register("refuses", rows[i][0], check_refusal, rows[i], __FILE__, __LINE__);
}

TEST(record, names_static_linking_as_the_reason_for_an_empty_capture)
{
    RUN_OK("echo 'int main(void) { return 4; }' | cc -static -x c -o fixed - && "
           "printf '#! ./fixed -x\\n' >script && chmod +x script");
    struct outcome outcome = run("sigwalk record ./fixed");
    ASSERT_EQ(outcome.status, 4);
    ASSERT_CONTAINS(outcome.err, "fixed is statically linked");
    ASSERT_CONTAINS(run("sigwalk record ./script").err, "fixed is statically linked");
}

TEST(record, names_setuid_as_the_reason_for_an_empty_capture)
{
    if (geteuid() != 0)
        SKIP("only root can make a program setuid to another user");
    if (strcmp(
            RUN_OK("cp \"$(command -v id)\" other; chown 65534 other; chmod u+s other; ./other -u"),
            "65534\n") != 0)
        SKIP("the scratch folder ignores setuid bits");
    ASSERT_CONTAINS(run("sigwalk record ./other").err, "other is setuid");
}

TEST(record, follows_an_exec_that_may_not_open_the_capture)
{
    if (geteuid() != 0)
        SKIP("needs root, to give it up");
    RUN_OK("chmod 755 .; mkdir -m 700 secret; mkdir bin lib; cp \"$AGENT\" lib; "
           "cp \"$BUILD\"/bin/sigwalk " WORK " bin; bin/sigwalk record -o secret/capture -- "
           "setpriv --reuid 65534 --regid 65534 --clear-groups bin/agent_work compute 300");
    ASSERT_SHARE(collapsed("secret/capture"), "main;compute", 0.8);
}

TEST(record, copes_with_odd_characters_in_paths)
{
    RUN_OK("mkdir -p 'a b,%%p\\'/{bin,lib}; cd 'a b,%%p\\'; cp \"$AGENT\" lib; "
           "cp \"$BUILD\"/bin/sigwalk bin; bin/sigwalk record -o 'x=1, y' -- " WORK " compute 200");
    ASSERT_SHARE(collapsed("'a b,%p\\/x=1, y'"), "main;compute", 0.8);
}

TEST(record, writes_the_report_that_the_suffix_names)
{
    RUN_OK("sigwalk record -o out.collapsed -- " WORK " compute 200");
    ASSERT_SHARE(read_file("out.collapsed", NULL), "main;compute", 0.8);
}
