#include "programs.h"

#include <unistd.h>

/* Records until there are samples, however busy the machine is, then interrupts the command. */
#define RECORD_A_WHILE(pid)                                                                        \
    "rm -f sigwalk.data; sigwalk record -i 4ms -p " pid " 9>&- & recorder=$!;"                     \
    " until sigwalk report -f collapsed 2>&1 | grep -q Server.work; do"                            \
    " kill -0 $recorder; sleep 0.2; done; kill -INT $recorder; wait $recorder; "

static const char *server(const char *flags)
{
    return start_server(text_of("%s %s Server", java_with_programs("jvm"), flags));
}

static void expect_server_profile(void)
{
    /* There may be just one sample, beside any amount of time that had none. */
    const char *stacks = RUN_OK("sigwalk report -f collapsed --thread"
                                " 'worker with a rather long name' | grep -v unsampled");
    ASSERT_SHARE(stacks, "JavaCalls::call_helper;.*Server\\.work", 0.5);
    ASSERT_STREQ(read_file("server.out", NULL), "Server ok\n");
}

TEST(attach, repeats_and_leaves_the_jvm_as_it_was)
{
    RUN_OK("%s sigwalk record -p $pid -d 100ms; state() { cat /proc/$pid/timers; ls /proc/$pid/fd |"
           " wc -l; grep -hc sigwalk /proc/$pid/task/*/comm | grep -c 1 || true; };"
           " sleep 0.3; state >before; for i in 1 2 3; do sigwalk record -p $pid -d 100ms; done;"
           " " RECORD_A_WHILE("$pid") "for i in {1..100}; do state | cmp -s - before && break;"
                                      " sleep 0.1; done; state | cmp - before;"
                                      " test ! -e /tmp/.attach_pid$pid; " STOP_SERVER,
           server(""));
    expect_server_profile();
    ASSERT_CONTAINS(RUN_OK("sigwalk stats 2>&1"), "-XX:+DebugNonSafepoints");
}

TEST(attach, needs_no_signal_or_note_with_the_right_flags)
{
    RUN_OK("%s" RECORD_A_WHILE("$pid") STOP_SERVER,
           server("-Xrs -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints"));
    expect_server_profile();
    ASSERT_LACKS(RUN_OK("sigwalk stats 2>&1"), "before the attach");
}

TEST(attach, ends_with_the_jvm)
{
    RUN_OK("%s sigwalk record -p $pid -d 1h 9>&- & recorder=$!; until sigwalk report -f collapsed"
           " 2>&1 | grep -q Server.work; do kill -0 $recorder; sleep 0.2; done; " STOP_SERVER
           "wait $recorder",
           server(""));
    expect_server_profile();
}

TEST(attach, reaches_another_user_in_other_namespaces)
{
    if (geteuid() != 0 || run("unshare -mpf --mount-proc true").status != 0)
        SKIP("this needs root, and the right to make namespaces");
    java_with_programs("jvm");
    /* Its /tmp is its own, and holds the only JDK and classes that its user can read. */
    const char *contained = text_of(
        "unshare -mpf --mount-proc bash -c 'exec 3<\"$0\" 4<\"$1\"; mount -t tmpfs none /tmp;"
        " cd /tmp; mkdir jdk; mount -c --bind /proc/self/fd/3 jdk; cp -r /proc/self/fd/4/ classes;"
        " exec setpriv --reuid 65534 --regid 65534 --clear-groups jdk/bin/java -cp classes Server'"
        " '%s' \"$BUILD/jvm/%d-jvm\"",
        jdk_home(), jdk_version());
    RUN_OK("%s jvm=$(xargs </proc/$pid/task/$pid/children); " RECORD_A_WHILE(
               "$jvm") "ls -A /proc/$jvm/root/tmp >left; " STOP_SERVER,
           start_server(contained));
    expect_server_profile();
    ASSERT_LACKS(read_file("left", NULL), "sigwalk");
}

TEST(stack, shows_java_frames_in_a_jvm_that_cannot_answer)
{
    RUN_OK(
        "%s kill -STOP $pid; while grep -q '^State:.[RS]' /proc/$pid/task/*/status; do sleep 0.05;"
        " done; sigwalk stack $pid >stacks; kill -CONT $pid; " STOP_SERVER,
        server("-XX:+DisableAttachMechanism"));
    const char *text = read_file("stacks", NULL);
    ASSERT_MSG(text_matches(text, "stopped: .*\n(    .*\n)+    Server.main at Server.java:\\d+\n"
                                  "(    .*\n)+    JavaMain"),
               "%s", text);
}

/* The process must survive, print nothing more, and end well. */
static void expect_refusal(const char *start, const char *reason)
{
    struct outcome outcome =
        run("%s status=0; sigwalk record -p $pid -d 1s || status=$?; " STOP_SERVER "echo $status",
            start);
    ASSERT_STREQ(outcome.out, "1\n");
    ASSERT_CONTAINS(outcome.err, reason);
    ASSERT_LACKS(read_file("server.out", NULL), "thread dump");
}

TEST(attach, never_signals_what_is_not_a_jvm)
{
    RUN_OK("%s sigwalk record -p $pid -d 100ms; " STOP_SERVER,
           start_server("bash -c 'trap \"exit 3\" QUIT; echo; cat'"));
}

TEST(attach, never_signals_a_host_that_made_no_jvm)
{
    expect_refusal(start_server(text_of("\"$BUILD/tests/bin/embedder\" \"$(find '%s/' -name"
                                        " libjvm.so | grep /server/)\"",
                                        jdk_home())),
                   "no JVM that is ready");
}

TEST(attach, never_signals_a_jvm_that_forbids_it)
{
    write_file("flags", "+DisableAttachMechanism\n", 24);
    expect_refusal(server("-XX:Flags=flags"), "DisableAttachMechanism");
    expect_refusal(server("-XX:+DisableAttachMechanism -XX:-UsePerfData"),
                   "DisableAttachMechanism");
}

TEST(attach, passes_on_the_jvms_refusal)
{
    if (jdk_version() < 11)
        SKIP("JDK 8 cannot refuse agents");
    expect_refusal(server("-XX:-EnableDynamicAgentLoading"), "EnableDynamicAgentLoading");
}

TEST(attach, leaves_another_recording_running)
{
    expect_refusal(server("-agentpath:$AGENT=file=first.data"), "already");
    ASSERT_GT(json_integer(RUN_OK("sigwalk stats --json first.data"), "cpu_ns"), 0);
}

#define UNTIL_SAMPLED                                                                              \
    "until sigwalk report -f collapsed 2>&1 | grep -q Server.work; do kill -0 $first; sleep 0.2;"  \
    " done; "
#define HAS_AGENT_THREAD "grep -qsx sigwalk /proc/$pid/task/*/comm"

TEST(attach, a_second_is_refused_and_leaves_the_first_and_its_capture_alone)
{
    struct outcome outcome =
        run("%s sigwalk record -i 4ms -p $pid 9>&- & first=$!; " UNTIL_SAMPLED
            "if sigwalk record -p $pid -d 1s; then exit 1; fi; " HAS_AGENT_THREAD
            "; kill -INT $first; wait $first; " STOP_SERVER "ls sigwalk*",
            server(""));
    ASSERT_STREQ(outcome.out, "sigwalk.data\n");
    ASSERT_CONTAINS(outcome.err, "already at work");
    expect_server_profile();
}

TEST(attach, one_that_ends_late_does_not_stop_the_next)
{
    /* This is the stop that the command of an earlier recording would send. */
    RUN_OK("%s sigwalk record -i 4ms -p $pid 9>&- & first=$!; " UNTIL_SAMPLED
           "'%s/bin/jcmd' $pid JVMTI.agent_load \"$AGENT\" '\"since=1,stop\"'; " HAS_AGENT_THREAD
           "; kill -INT $first; wait $first; " STOP_SERVER,
           server(""), jdk_home());
    expect_server_profile();
}

TEST(attach, ends_when_its_command_is_killed)
{
    RUN_OK("%s sigwalk record -i 4ms -p $pid 9>&- & first=$!; " UNTIL_SAMPLED
           "kill -9 $first; while " HAS_AGENT_THREAD "; do sleep 0.05; done;"
           " sigwalk record -p $pid -d 100ms -o again; " STOP_SERVER,
           server(""));
    expect_server_profile();
}

TEST(attach, is_not_killed_by_a_closed_pipe)
{
    RUN_OK("%s mkfifo pipe; (exec 3<pipe) 9>&- & exec 4>pipe; wait $!;"
           " sigwalk record -i 4ms -p $pid 9>&- 2>&4 & first=$!; " UNTIL_SAMPLED
           "kill -INT $first; wait $first; if " HAS_AGENT_THREAD "; then exit 1; fi; " STOP_SERVER,
           server(""));
    expect_server_profile();
}

TEST(attach, with_a_loop_writes_each_report)
{
    ASSERT_STREQ(RUN_OK("%s sigwalk record -p $pid --loop 500ms -d 1s -o part-%%n.jfr; " STOP_SERVER
                        "ls part-*",
                        server("")),
                 "part-0.jfr\npart-1.jfr\n");
}

TEST(attach, names_a_missing_process)
{
    struct outcome outcome = run("true & wait; sigwalk record -p $! -d 1s");
    ASSERT_EQ(outcome.status, 1);
    ASSERT_CONTAINS(outcome.err, "there is no running process");
}
