/* The command runs as it would with no `record` between it and the shell. */
#include "record.h"

#define COUNTER PROGRAM("tree") "counts_signals"

/* With job control on, `record` leads a group of its own, as under a shell. */
static const char *signals_counted(const char *prefix, const char *send)
{
    return RUN_OK("rm -f ready; set -m; %s " RECORD COUNTER " & until [ -e ready ]; do sleep 0.02;"
                  " done; %s; kill -s RTMIN+1 $!; wait $!",
                  prefix, send);
}

TEST(signals, to_the_group_arrive_once)
{
    ASSERT_STREQ(signals_counted("", "kill -s RTMIN -- -$!"), "1 0\n");
    ASSERT_STREQ(signals_counted("OWN_GROUP=1", "kill -s RTMIN -- -$!"), "1 0\n");
}

TEST(signals, to_record_alone_are_passed_on_with_their_value)
{
    ASSERT_STREQ(signals_counted("", "kill -s RTMIN -- -$!; kill -s RTMIN $!"), "2 0\n");
    ASSERT_STREQ(signals_counted("", "python3 -c \"import ctypes, signal; "
                                     "ctypes.CDLL(None).sigqueue($!, signal.SIGRTMIN, 7)\""),
                 "1 7\n");
}

TEST(descriptors, that_the_command_closes_are_closed)
{
    /* The command goes on only when the readers have seen the ends of both pipes. */
    ASSERT_STREQ(RUN_OK("mkfifo go other; { cat other; : >other_ended; } & " RECORD
                        "sh -c 'exec >&- 5>&-; cat go >said' 5>other | "
                        "{ cat; until [ -e other_ended ]; do sleep 0.02; done; echo seen >go; }; "
                        "cat said"),
                 "seen\n");
}

TEST(descriptors, that_were_closed_stay_closed_and_take_no_file_of_ours)
{
    ASSERT_EQ(run(RECORD "sh -c '[ ! -e /proc/$$/fd/2 -a ! -e /proc/$$/fd/0 ] && exit 3' 2>&- <&-")
                  .status,
              3);
    ASSERT_STREQ(run("sigwalk report >/dev/null").err, "");
}

TEST(status, survives_a_stderr_that_nobody_reads)
{
    ASSERT_STREQ(RUN_OK("mkfifo pipe; (exec 3<pipe) & exec 4>pipe; wait; "
                        "status=0; " RECORD "sh -c 'exit 3' 2>&4 || status=$?; echo $status"),
                 "3\n");
}

TEST(status, survives_a_limit_on_files_and_the_limit_is_named)
{
    const char *said =
        RUN_OK("(ulimit -f 1; status=0; " RECORD "sh -c '\"$0\" compute 500; exit 3' " WORK
               " || status=$?; echo status $status) 2>&1 | cat");
    ASSERT_CONTAINS(said, "status 3");
    ASSERT_CONTAINS(said, "ulimit -f");
}

TEST(output, on_standard_output_never_goes_into_a_childs_pipe)
{
    RUN_OK(RECORD "-o /dev/stdout sh -c 'test -z \"$(\"$0\" compute 200)\"' " WORK " >capture");
    ASSERT_SHARE(collapsed("capture"), "main;compute;burn", 0.8);
}

TEST(output, a_dash_means_standard_output_as_it_does_for_report)
{
    struct outcome outcome = run(RECORD "-o - sh -c 'echo hello; \"$0\" compute 200' " WORK
                                        " | sigwalk report -f collapsed -");
    ASSERT_SHARE(outcome.out, "main;compute;burn", 0.8);
    ASSERT_CONTAINS(outcome.err, "hello\n");
    ASSERT_STREQ(RUN_OK("ls"), "");
}

static void check_absentee(const char *command, const char *output, const char *reason)
{
    struct outcome outcome = run(RECORD "%s", command);
    ASSERT_MSG(outcome.status == 0, "status %d: %s", outcome.status, outcome.err);
    ASSERT_STREQ(outcome.out, output);
    ASSERT_CONTAINS(outcome.err, reason);
    ASSERT_LACKS(outcome.err, "ld.so");
}

#define HELLO "echo 'int puts(const char *); int main(void) { return puts(\"hi\") < 0; }' | "

TEST(children, with_another_libc_run_and_are_named)
{
    RUN_OK(HELLO "musl-gcc -x c -o other - && printf '#!./other\\n' >script && chmod +x script");
    check_absentee("sh -c './other; true'", "hi\n", "other uses another C library");
    check_absentee("env ./script", "hi\n", "script uses another C library");
    check_absentee("./other", "hi\n", "other uses another C library");
    check_absentee("env CHILD=other PATH=. " PROGRAM("tree") "spawns", "hi\n",
                   "other uses another");
    ASSERT_CONTAINS(RUN_OK("sigwalk stats 2>&1"), "other uses another C library");
    ASSERT_STREQ(RUN_OK(PRELOAD "sh -c './other 2>&1; true'"), "hi\n");
}

TEST(children, that_are_static_are_named)
{
    RUN_OK(HELLO "cc -static -x c -o fixed -");
    check_absentee("sh -c './fixed; ./fixed'", "hi\nhi\n", "fixed is statically linked");
}

TEST(children, that_are_32_bit_are_not_given_the_agent)
{
    /* Only its header is there, as the machine may have no 32-bit libraries. */
    RUN_OK("printf '\\177ELF\\1\\1\\1' >narrow; truncate -s 64 narrow; chmod +x narrow");
    ASSERT_CONTAINS(run(RECORD "./narrow").err, "narrow is a 32-bit program");
}

TEST(children, with_a_cleared_environment_are_named)
{
    check_absentee("env -i /bin/echo hi", "hi\n", "echo was started without LD_PRELOAD");
}

TEST(children, that_keep_only_the_agent_write_no_stray_capture)
{
    RUN_OK(RECORD "-o named env -u SIGWALK_OPTIONS " WORK " compute 200");
    ASSERT_STREQ(RUN_OK("ls"), "named\n");
    ASSERT_SHARE(collapsed("named"), "main;compute;burn", 0.8);
}

TEST(children, that_may_not_read_the_agent_run_and_are_named)
{
    require_root_for("true");
    RUN_OK("mkdir -m 700 bin lib; cp \"$AGENT\" lib; cp \"$BUILD\"/bin/sigwalk bin");
    struct outcome outcome = run("bin/sigwalk record setpriv --reuid 65534 /bin/echo hi");
    ASSERT_STREQ(outcome.out, "hi\n");
    ASSERT_CONTAINS(outcome.err, "echo may not read the agent");
    ASSERT_LACKS(outcome.err, "ld.so");
}

TEST(children, that_start_well_or_not_at_all_get_no_warning)
{
    struct outcome outcome =
        run(RECORD "sh -c '/etc/passwd; no-such-program; env true; true' 2>&1");
    ASSERT_LACKS(outcome.out, "warning");
}

TEST(flags, that_would_be_ignored_are_refused)
{
    static const char *const flags[] = {"-i 4ms -c 4000000", "-e task-clock --signal 40",
                                        "--loop 1s -o -"};
    for (size_t i = 0; i < sizeof flags / sizeof flags[0]; i++) {
        struct outcome outcome = run("sigwalk record %s touch ran", flags[i]);
        ASSERT_EQ(outcome.status, 2);
        ASSERT_EQ(count_lines(outcome.err), 1);
        ASSERT_STREQ(RUN_OK("ls"), "");
    }
}
