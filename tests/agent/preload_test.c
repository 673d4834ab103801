#include "common.h"

TEST(preload, needs_no_settings_and_says_nothing)
{
    struct outcome outcome = run(PRELOAD WORK " compute 300");
    ASSERT_EQ(outcome.status, 0);
    ASSERT_STREQ(outcome.err, "");
    ASSERT_SHARE(collapsed(""), "main;compute;burn", 0.9);
    ASSERT_WITHIN(stat_of("", "samples"), 15, 31);
}

TEST(preload, a_tree_writes_one_capture_wherever_it_goes)
{
    RUN_OK("mkdir inner; " PRELOAD "bash -c 'cd inner; " WORK " compute 200; exec " WORK
           " thread 200'");
    ASSERT_STREQ(RUN_OK("find . -name 'sigwalk*'"), "./sigwalk.data\n");
    ASSERT_SHARE(collapsed(""), "main;compute", 0.4);
    ASSERT_SHARE(collapsed(""), "worker", 0.4);
}

TEST(preload, does_not_profile_the_report_over_its_own_input)
{
    ASSERT_SHARE(RUN_OK("export " PRELOAD "; " WORK " compute 200; sigwalk report -f collapsed"),
                 "main;compute", 0.8);
}

static void check_runs_unprofiled(const char *options, const char *message)
{
    struct outcome outcome =
        run("SIGWALK_OPTIONS='%s' " PRELOAD "sh -c '/bin/echo ran; exit 6'", options);
    ASSERT_EQ(outcome.status, 6);
    ASSERT_STREQ(outcome.out, "ran\n");
    ASSERT_CONTAINS(outcome.err, message);
    ASSERT_EQ(count_lines(outcome.err), 1);
    ASSERT_STREQ(RUN_OK("ls"), "");
}

TEST(preload, bad_settings_get_one_line_and_the_host_runs)
{
    check_runs_unprofiled("intervl=4ms", "unknown option 'intervl'");
    check_runs_unprofiled("interval=0ms", "from 10us to 1h");
    check_runs_unprofiled("file=/no/such/folder/x", "cannot write /no/such/folder/x");
    check_runs_unprofiled("start,cstack=fp", "'cstack' is an option of async-profiler");
}

TEST(preload, a_refused_timer_gets_one_warning_and_its_time_is_shown)
{
    struct outcome outcome = run(PRELOAD WORK " timers 0 thread 200 thread 200");
    ASSERT_EQ(outcome.status, 0);
    ASSERT_CONTAINS(outcome.err, "RLIMIT_SIGPENDING");
    ASSERT_EQ(count_lines(outcome.err), 1);
    ASSERT_SHARE(collapsed(""), "^worker;\\[unsampled\\]$", 0.9);
}

TEST(preload, a_thread_that_ends_in_the_child_of_a_raw_fork_leaves_its_timers_alone)
{
    RUN_OK("for count in 0 2000; do " PRELOAD RAW_FORK " $count || exit; done");
}

TEST(preload, a_library_does_not_get_the_path_of_one_that_takes_its_place)
{
    RUN_OK("cp " HOST("libplugin_*.so") " .");
    /* The program's own path is asked for too, before or after. */
    for (int turn = 1; turn <= 2; turn++) {
        ASSERT_STREQ(RUN_OK("SIGWALK_OPTIONS=interval=4ms " PRELOAD SWAP_PLUGIN
                            " %d ./libplugin_*.so",
                            turn),
                     "swapped\n");
        ASSERT_SHARE(collapsed(""), "plugin_run;alpha_work;burn", 0.3);
    }
}

TEST(preload, a_full_disk_does_not_touch_the_host)
{
    RUN_OK("SIGWALK_OPTIONS=file=/dev/full " PRELOAD WORK " compute 300");
    /* Past this limit a write raises SIGXFSZ, which kills. */
    RUN_OK(PRELOAD WORK " compute 200 doze 250 file-size 700 thread 300");
    ASSERT_SHARE(collapsed(""), "main;compute", 0.5);
}

TEST(preload, samples_where_seccomp_refuses_to_copy_memory)
{
    RUN_OK(CONFINE " refuse env " PRELOAD HOST("coroutines"));
    ASSERT_SHARE(collapsed(""), "producer;produce;burn", 0.35);
}

TEST(preload, an_option_avoids_the_call_that_seccomp_kills_for)
{
    RUN_OK(CONFINE " kill env SIGWALK_OPTIONS=reads=probe " PRELOAD HOST("coroutines"));
    ASSERT_SHARE(collapsed(""), "producer;produce;burn", 0.35);
}

TEST(preload, shares_sigprof_with_a_host_that_uses_it)
{
    RUN_OK("SIGWALK_OPTIONS=signal=27 " PRELOAD HOST("own_sigprof"));
    ASSERT_SHARE(collapsed(""), "main;timed_work;burn", 0.9);
}

TEST(preload, a_foreign_signal_of_our_number_still_kills)
{
    ASSERT_EQ(run(PRELOAD "sh -c 'kill -59 $$; exit 0'").status, 128 + 59);
}

TEST(preload, a_stack_past_the_limit_is_marked)
{
    RUN_OK(PRELOAD WORK " recurse 9000");
    ASSERT_SHARE(collapsed(""), "^\\[truncated:depth_limit\\];recurse;", 0.8);
    RUN_OK("SIGWALK_OPTIONS=depth=10000 " PRELOAD WORK " recurse 9000");
    ASSERT_SHARE(collapsed(""), "main;recurse;", 0.8);
}

TEST(preload, slow_walks_back_off_and_the_profile_says_so)
{
    RUN_OK("SIGWALK_OPTIONS=event=signals,interval=20us,depth=60000 " PRELOAD WORK
           " recurse 50000");
    struct outcome report = run("sigwalk report");
    ASSERT_CONTAINS(text_of("%s%s", report.out, report.err), "backed off");
    ASSERT_LT(stat_of("", "samples"), 2000);
}

TEST(preload, a_library_deleted_after_loading_keeps_its_exported_names)
{
    RUN_OK("strip " HOST("libplugin_alpha.so") " -o gone.so; " PRELOAD
                                               "/usr/bin/python3 -c 'import ctypes, os; "
                                               "plugin = ctypes.CDLL(\"./gone.so\"); "
                                               "os.remove(\"gone.so\"); plugin.plugin_run(400)'");
    ASSERT_SHARE(collapsed(""), ";plugin_run;gone\\.so\\+0x", 0.4);
}

TEST(preload, a_library_deleted_at_exit_keeps_its_exported_names)
{
    RUN_OK("strip " HOST("libplugin_alpha.so") " -o gone.so; " PRELOAD
                                               "/usr/bin/python3 -c 'import ctypes, os; "
                                               "ctypes.CDLL(\"./gone.so\").plugin_run(400); "
                                               "os.remove(\"gone.so\")'");
    ASSERT_SHARE(collapsed(""), ";plugin_run;gone\\.so\\+0x", 0.4);
}

TEST(preload, survives_a_reset_of_every_signal_in_strict_c)
{
    RUN_OK("echo '#include <signal.h>\n#include <time.h>\nint main(void) { for (int i = 1; i < 65; "
           "i++) "
           "signal(i, SIG_DFL); while (clock() < CLOCKS_PER_SEC / 5); }' | cc -std=c99 -x c - "
           "&& " PRELOAD "./a.out");
    ASSERT_GE(stat_of("", "cpu_ns"), 200 * MS);
}

TEST(preload, keeps_the_samples_from_before_a_program_became_a_daemon)
{
    RUN_OK(PRELOAD WORK " compute 60 daemon 1 thread 60 | cat");
    ASSERT_GE(stat_of("", "cpu_ns"), 120 * MS);
    ASSERT_SHARE(collapsed(""), "worker", 0.4);
}

TEST(preload, an_idle_host_does_not_make_the_capture_grow)
{
    RUN_OK(PRELOAD WORK " doze 1500");
    ASSERT_LT(strtol(RUN_OK("stat -c %%s sigwalk.data"), NULL, 10), 500);
}
