/* The host's status, privileges and timing are what they are bare. */
#include "record.h"

struct host {
    const char *name, *prefix, *needs;
    bool passes_preloaded;
};

static void check_host(const void *argument)
{
    const struct host *host = argument;
    const char *prefix = host->prefix ? host->prefix : "";
    if (host->needs)
        require_root_for(host->needs);
    RUN_OK("%s " PROGRAM("process") "%s", prefix, host->name);
    RUN_OK(RECORD "-- %s " PROGRAM("process") "%s", prefix, host->name);
    if (host->passes_preloaded)
        RUN_OK("%s env " PRELOAD PROGRAM("process") "%s", prefix, host->name);
}

BEFORE_TESTS static void register_hosts(void)
{
    static const struct host hosts[] = {
        {"last_thread_exits_by_a_raw_call", NULL, NULL, true},
        {"last_thread_is_killed_by_seccomp", "prlimit --core=0", NULL, true},
        {"seccomp_refuses_setuid", NULL, NULL, true},
        {"a_handler_exits_during_exit", NULL, NULL, true},
        {"pid_1_starts_another_pid_1", NULL, "unshare -pf true", true},
        {"drops_every_capability", NULL, "true", true},
        {"runs_in_real_time", "chrt -f 1", "chrt -f 1 true", true},
        {"has_one_thread", NULL, NULL, false},
        {"forks_while_it_crashes_in_malloc", NULL, NULL, false},
    };
    for (size_t i = 0; i < sizeof hosts / sizeof hosts[0]; i++)
        test_register("unharmed", hosts[i].name, check_host, &hosts[i], __FILE__, __LINE__);
}

TEST(unharmed, a_sandbox_that_kills_for_opening_files_is_sampled)
{
    RUN_OK(RECORD PROGRAM("process") "no_thread_may_open_files");
    ASSERT_SHARE(collapsed(""), "main;no_thread_may_open_files;burn", 0.8);
    RUN_OK(RECORD PROGRAM("process") "no_child_may_open_files_or_sockets");
    ASSERT_SHARE(collapsed(""), ";work;burn", 0.8);
}

TEST(unharmed, an_allocator_with_its_own_fork_handlers)
{
    RUN_OK(RECORD PROGRAM("allocator") "forks");
    ASSERT_SHARE(collapsed(""), "main;forks;burn", 0.8);
    RUN_OK(PRELOAD PROGRAM("allocator") "forks");
    ASSERT_SHARE(collapsed(""), "main;forks;burn", 0.8);
}

TEST(unharmed, a_small_limit_on_the_stack)
{
    RUN_OK(RECORD "sh -c 'ulimit -s 32; exec \"$0\" compute 200' " WORK);
    ASSERT_SHARE(collapsed(""), "main;compute;burn", 0.8);
    RUN_OK("sh -c 'ulimit -s 48; " PRELOAD "exec \"$0\" compute 200' " WORK);
    ASSERT_SHARE(collapsed(""), "main;compute;burn", 0.8);
}

TEST(unharmed, a_real_time_host_that_is_killed_keeps_its_profile)
{
    require_root_for("chrt -f 1 true");
    ASSERT_EQ(run(RECORD "chrt -f 1 " HOST("killed")).status, 137);
    ASSERT_SHARE(collapsed(""), "main;before_kill;burn", 0.9);
}

TEST(unharmed, by_the_death_of_record)
{
    ASSERT_STREQ(RUN_OK("(" RECORD "sh -c '\"$0\" compute 200; kill -9 $PPID; \"$0\" compute 100 "
                        "thread 50 && echo done' " WORK " || true) 2>/dev/null | cat"),
                 "done\n");
    ASSERT_SHARE(collapsed(""), "main;compute;burn", 0.8);
}

TEST(unharmed, nor_is_record_by_a_host_that_overwrites_its_queue)
{
    for (int seed = 1; seed <= 2; seed++) {
        RUN_OK("SEED=%d " RECORD PROGRAM("tree") "overwrites_the_shared_memory", seed);
        ASSERT_CONTAINS(collapsed(""), "main;overwrites_the_shared_memory;burn");
    }
}
