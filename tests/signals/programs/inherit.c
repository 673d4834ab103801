/* Starts itself again, with and without the agent, and checks what the new program inherits. */
#include "scenario.h"

#include <spawn.h>

static void check_inherited(bool is_ignored, bool is_blocked, bool is_pending)
{
    struct sigaction action;
    sigset_t mask, pending;
    CHECK_OK(sigaction(SHARED, NULL, &action));
    CHECK_OK(sigprocmask(SIG_BLOCK, NULL, &mask));
    CHECK_OK(sigpending(&pending));
    CHECK((action.sa_handler == SIG_IGN) == is_ignored, "ignored is not %d", is_ignored);
    CHECK(sigismember(&mask, SHARED) == is_blocked, "blocked is not %d", is_blocked);
    CHECK(sigismember(&pending, SHARED) == is_pending, "pending is not %d", is_pending);
}

SCENARIO(expect_ignored)
{
    check_inherited(true, false, false);
}

SCENARIO(expect_blocked)
{
    check_inherited(false, true, false);
    unblock(all_but(0));
}

SCENARIO(expect_pending)
{
    check_inherited(false, true, true);
}

static void become(const char *scenario)
{
    execl("/proc/self/exe", "inherit", scenario, (char *)NULL);
    _exit(2);
}

static FRAME void afterwards(void)
{
    burn(100);
}

/* Each child does `prepare` and then an exec. */
static void check_children(void (*prepare)(void), const char *scenario)
{
    for (int has_agent = 0; has_agent < 2; has_agent++) {
        pid_t child = fork();
        if (child == 0) {
            if (!has_agent)
                unsetenv("LD_PRELOAD");
            prepare();
            become(scenario);
        }
        CHECK(status_of(child) == 0, "the child failed");
    }
    afterwards();
}

static void ignore_it(void)
{
    signal(SHARED, SIG_IGN);
}

static void block_all(void)
{
    block(all_but(0));
}

static void work_under_raw_mask(void)
{
    block_all_raw();
    burn(15);
}

static void leave_it_pending(void)
{
    block_all();
    kill(getpid(), SHARED);
    burn(15);
}

SCENARIO(exec_keeps_it_ignored)
{
    check_children(ignore_it, "expect_ignored");
}

SCENARIO(exec_keeps_it_blocked)
{
    check_children(block_all, "expect_blocked");
}

SCENARIO(exec_leaves_no_sample_pending)
{
    check_children(work_under_raw_mask, "expect_blocked");
}

SCENARIO(exec_keeps_the_hosts_pending)
{
    check_children(leave_it_pending, "expect_pending");
}

SCENARIO(vfork_keeps_it_ignored)
{
    ignore_it();
    pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (child == 0) {
        execl("/proc/self/exe", "inherit", "expect_ignored", (char *)NULL);
        _exit(2);
    }
    CHECK(status_of(child) == 0, "the child failed");
    afterwards();
}

static void check_spawned(char *scenario)
{
    for (int has_agent = 0; has_agent < 2; has_agent++) {
        pid_t child;
        char *arguments[] = {"inherit", scenario, NULL};
        char *bare[] = {getenv("SHARED_SIGNAL") ? "SHARED_SIGNAL=5" : NULL, NULL};
        CHECK_OK(posix_spawn(&child, "/proc/self/exe", NULL, NULL, arguments,
                             has_agent ? environ : bare));
        CHECK(status_of(child) == 0, "the child failed");
    }
    afterwards();
}

SCENARIO(spawn_keeps_it_ignored)
{
    ignore_it();
    check_spawned("expect_ignored");
}

SCENARIO(spawn_keeps_it_blocked)
{
    block_all();
    check_spawned("expect_blocked");
}

SCENARIO(a_failed_exec_changes_nothing)
{
    ignore_it();
    block_all();
    CHECK(execl("/", "none", (char *)NULL) < 0 && errno == EACCES, "errno is %d", errno);
    check_inherited(true, true, false);
    afterwards();
}
