/* Every process writes the capture that the user named, each file stands alone, and any loss is
 * named. */
#include "options/options.h"
#include "record.h"
#include "report/report.h"

#include <stdio.h>

static void check_reached(const void *argument)
{
    const char *sandbox = ((const char *const *)argument)[1];
    require_root_for(text_of("mkdir -p out; %s true", sandbox));
    struct outcome outcome = run(RECORD "-o out/capture %s " WORK " compute 300", sandbox);
    ASSERT_EQ(outcome.status, 0);
    ASSERT_LACKS(outcome.err, "warning");
    ASSERT_STREQ(RUN_OK("find * -type f"), "out/capture\n");
    ASSERT_SHARE(collapsed("out/capture"), "main;compute;burn", 0.8);
    ASSERT_WITHIN(stat_of("out/capture", "duration_ns"), 300 * MS, 15000 * MS);
}

BEFORE_TESTS static void register_sandboxes(void)
{
    static const char *const sandboxes[][2] = {
        {"a_private_mount", "unshare -m sh -c 'mount -t tmpfs none out; exec \"$@\"' -"},
        {"an_earlier_clock", "unshare --time --monotonic=-20 --fork"},
        {"a_later_clock", "unshare --time --monotonic=1000 --fork"},
        {"its_own_pids", "unshare -pf --mount-proc"},
        {"its_own_pids_and_network", "unshare -npf --mount-proc"},
        {"its_own_users_and_network", "unshare -Urn"},
    };
    for (size_t i = 0; i < sizeof sandboxes / sizeof sandboxes[0]; i++)
        test_register("reaches_a_child_with", sandboxes[i][0], check_reached, sandboxes[i],
                      __FILE__, __LINE__);
}

TEST(files, a_child_that_cannot_reach_the_collector_is_named)
{
    const char *sandbox =
        "unshare -npf --mount-proc sh -c 'mount -t tmpfs none /tmp; exec \"$@\"' -";
    require_root_for(text_of("%s true", sandbox));
    /* The agent must stay readable, wherever the build is. */
    struct outcome outcome =
        run("exec 7<\"$BUILD\"/lib; " RECORD "sh -c 'LD_PRELOAD=/proc/self/fd/7/"
            "libsigwalk-agent.so exec \"$@\"' - %s /bin/echo hi",
            sandbox);
    ASSERT_STREQ(outcome.out, "hi\n");
    ASSERT_CONTAINS(outcome.err, "echo failed to start, or is in a sandbox");
}

TEST(files, another_users_link_in_a_shared_folder_is_not_followed)
{
    require_root_for("true");
    RUN_OK("mkdir -m 1777 public; mkdir private; echo keep >private/victim; "
           "for name in capture page.html; do ln -s ../private/victim public/$name; done; "
           "ln -s ../private public/folder; chown -h 65534 public/*");
    static const char *const names[] = {"capture", "folder/victim", "page.html"};
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++) {
        ASSERT_CONTAINS(run("sigwalk record -o public/%s true", names[i]).err, "another user");
        ASSERT_STREQ(RUN_OK("cat private/*"), "keep\n");
    }
    run("SIGWALK_OPTIONS=file=public/capture " PRELOAD "/bin/true");
    ASSERT_STREQ(RUN_OK("cat private/*"), "keep\n");
}

TEST(files, the_users_own_link_is_followed)
{
    RUN_OK("mkdir -m 1777 public; ln -s ../real public/link; " RECORD "-o public/link " WORK
           " compute 100");
    ASSERT_SHARE(collapsed("real"), "main;compute;burn", 0.7);
}

TEST(files, a_deleted_capture_is_written_again)
{
    struct outcome outcome = run(RECORD "sh -c '\"$0\" compute 200; rm sigwalk.data' " WORK);
    ASSERT_CONTAINS(outcome.err, "was deleted");
    ASSERT_SHARE(collapsed(""), "main;compute;burn", 0.8);
}

TEST(files, a_renamed_capture_is_named_by_its_new_name)
{
    ASSERT_TRUE(
        text_matches(run(RECORD "mv sigwalk.data moved").err, "renamed(?s).*wrote \\S*moved;"));
}

TEST(files, a_failure_to_write_comes_first_and_nothing_is_said_to_be_written)
{
    ASSERT_STREQ(run(RECORD "-o /dev/full " WORK " compute 50").err,
                 "sigwalk: cannot write /dev/full: No space left on device\n");
    const char *said = run("mkdir gone; " RECORD "-o gone/page.html rm -r gone").err;
    ASSERT_CONTAINS(said, "cannot be written again");
    ASSERT_LACKS(said, "wrote");
}

TEST(files, a_disk_that_fills_is_named)
{
    require_root_for("unshare -m true");
    const char *said =
        run("mkdir small; unshare -m sh -c 'mount -t tmpfs -o size=4k none small; " RECORD
            "-o small/capture \"$0\" recurse 5000' " WORK)
            .err;
    ASSERT_CONTAINS(said, "samples were lost: cannot write small/capture: No space left");
    ASSERT_LACKS(said, "wrote");
}

TEST(files, record_and_report_agree_on_every_suffix)
{
    for (const struct report_format *const *format = report_formats; *format; format++) {
        g_auto(GStrv) suffixes = g_strsplit((*format)->suffixes ? (*format)->suffixes : "", " ", 0);
        for (char **suffix = suffixes; *suffix; suffix++) {
            struct options options;
            options_init(&options);
            snprintf(options.file, sizeof options.file, "name%s", *suffix);
            ASSERT_STREQ(options_report_format(&options), (*format)->name);
        }
    }
    RUN_OK(RECORD "-o out.txt " WORK " compute 100");
    ASSERT_STREQ(read_file("out.txt", NULL), RUN_OK("sigwalk report out.txt.data"));
}

TEST(files, of_each_process_have_their_own_symbols)
{
    RUN_OK("cp " WORK " work; " RECORD
           "-o p-%%p sh -c './work compute 200; ./work thread 200'; rm work");
    ASSERT_GE(count_lines(RUN_OK("ls p-*")), 2);
    ASSERT_SHARE(collapsed("p-*"), "main;compute;burn", 0.4);
    ASSERT_SHARE(collapsed("p-*"), ";worker;burn", 0.4);
}

TEST(loop, files_have_their_symbols_and_nothing_falls_between)
{
    struct outcome outcome =
        run("cp " WORK " work; " RECORD "--loop 200ms -o part-%%n ./work compute 900; rm work");
    ASSERT_SHARE(collapsed("part-2"), "^_start;.*;main;compute;burn", 0.95);
    ASSERT_WITHIN(stat_of("part-*", "cpu_ns"), 900 * MS, (int64_t)outcome.cpu_ns);
}

TEST(loop, follows_a_worker_that_has_lost_the_right_to_write)
{
    require_root_for("true");
    RUN_OK(RECORD "--loop 300ms -o part-%%n " PROGRAM("tree") "worker_drops_root");
    ASSERT_SHARE(collapsed("part-2"), "main;worker_drops_root;burn", 0.9);
}

static void check_numbers_run_on(const char *suffix, int least)
{
    int count = count_lines(RUN_OK("ls"));
    ASSERT_GE(count, least);
    for (int i = 0; i < count; i++)
        RUN_OK("test -e part-%d%s", i, suffix);
}

TEST(loop, reports_are_made_without_holding_up_the_next_file)
{
    RUN_OK(RECORD "--loop 500ms -o part-%%n.jfr " WORK " compute 2100");
    check_numbers_run_on(".jfr", 5);
    RUN_OK("rm *; SIGWALK_OPTIONS=loop=300ms,file=part-%%n.collapsed " PRELOAD WORK
           " compute 1600");
    check_numbers_run_on(".collapsed", 6);
}

TEST(loop, with_one_name_keeps_the_last_two_files)
{
    RUN_OK("cp " WORK " work; " RECORD "--loop 200ms ./work compute 700; rm work");
    ASSERT_STREQ(RUN_OK("ls"), "sigwalk.data\nsigwalk.data.old\n");
    ASSERT_SHARE(collapsed("sigwalk.data.old"), "main;compute;burn", 0.9);
}

TEST(daemon, is_named_and_recorded_to_its_end)
{
    /* The shell has gone before its child has even started the program. */
    const char *said = RUN_OK("mkfifo go; " RECORD
                              "sh -c '(: <go; exec \"$0\" compute 300) >&- 2>&- &' " WORK " 2>&1");
    const char *kill = strstr(said, "`kill ");
    ASSERT_MSG(kill && strstr(said, "still running"), "%s", said);
    RUN_OK(": >go; while grep -qs '^State:.[^Z]' /proc/%d/status; do sleep 0.05; done",
           atoi(kill + strlen("`kill ")));
    ASSERT_SHARE(collapsed(""), "main;compute;burn", 0.8);
}

TEST(daemon, is_found_at_any_point_of_its_start)
{
    ASSERT_STREQ(
        RUN_OK(
            "mkfifo go; exec 8<>go; for i in {1..10}; do " RECORD "-o $i.data sh -c "
            "'env env setsid cat <go >/dev/null 2>&1 &' 8>&- 2>&1; done | grep -c 'still running'"),
        "10\n");
}

TEST(processes, keep_their_programs_name_under_a_title)
{
    RUN_OK(RECORD PROGRAM("tree") "writes_a_title_and_forks");
    ASSERT_SHARE(collapsed("-p record_tree"), "writes_a_title_and_forks;burn", 0.8);
    RUN_OK(PRELOAD PROGRAM("tree") "writes_a_title_and_forks");
    ASSERT_SHARE(collapsed("-p record_tree"), "writes_a_title_and_forks;burn", 0.8);
}

TEST(processes, lose_no_time_at_a_failed_exec)
{
    struct outcome outcome = run(RECORD PROGRAM("tree") "goes_on_after_failed_execs");
    ASSERT_SHARE(collapsed(""), "goes_on_after_failed_execs;burn", 0.85);
    ASSERT_WITHIN(stat_of("", "cpu_ns"), 400 * MS, (int64_t)outcome.cpu_ns);
    ASSERT_EQ(stat_of("", "processes"), 1);
}

TEST(processes, by_the_hundred_are_all_there)
{
    RUN_OK(RECORD "sh -c 'for i in $(seq 300); do sleep 0.3 & done; wait'");
    ASSERT_EQ(stat_of("", "processes"), 302);
}

TEST(threads, that_no_wrapper_saw_are_found)
{
    RUN_OK(RECORD PROGRAM("tree") "only_an_unseen_thread_runs");
    ASSERT_SHARE(collapsed(""), "unseen_worker;burn", 0.6);
    RUN_OK(RECORD PROGRAM("tree") "an_unseen_thread_often_sleeps");
    ASSERT_GE(weight_of(collapsed(""), "unseen_sleeper;burn"), 500 * MS);
}

TEST(warnings, say_when_sleepers_are_sampled_too_seldom)
{
    ASSERT_CONTAINS(run("sigwalk record -e wall -i 1ms " HOST("many_threads")).err,
                    "less than half as often");
}
