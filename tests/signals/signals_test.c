/* Each scenario in programs/ checks for itself that it sees what it would bare. It must also be
 * sampled in its function `afterwards`, which shows that sampling has not simply stopped. */
#include "stacks.h"

#include "os/guarded_stack.h"
#include "os/handler/kernel.h"

#include <stdlib.h>
#include <string.h>

#define PROGRAM "\"$BUILD\"/tests/bin/signals_"

enum { LACKING = 77 };

/* A launcher, and then the program and its scenario. */
static const char *check(const char *launcher, const char *scenario)
{
    struct outcome outcome = run("%s " PROGRAM "%s", launcher, scenario);
    ASSERT_MSG(outcome.status == 0, "under `%s`, status %d: %s", launcher, outcome.status,
               outcome.err);
    const char *stacks = RUN_OK("sigwalk report -f collapsed");
    ASSERT_MSG(text_matches(stacks, ";afterwards;"), "under `%s`, not sampled:\n%s", launcher,
               stacks);
    ASSERT_FALSE(text_matches(stacks, "notify_0|begin_c11|cpu_delivery"));
    return outcome.err;
}

static void require_bare_success(const char *environment, const char *scenario)
{
    struct outcome bare = run("%s " PROGRAM "%s", environment, scenario);
    if (bare.status == LACKING)
        SKIP("this kernel lacks what %s needs", scenario);
    ASSERT_MSG(bare.status == 0, "bare, status %d: %s", bare.status, bare.err);
}

static void check_with_timer(const void *scenario)
{
    require_bare_success("", scenario);
    check("sigwalk record -i 4ms --", scenario);
    check("SIGWALK_OPTIONS=interval=4ms LD_PRELOAD=$AGENT", scenario);
}

static void check_with_perf(const void *scenario)
{
    require_perf_event("task-clock");
    require_bare_success("SHARED_SIGNAL=5", scenario);
    check("SHARED_SIGNAL=5 sigwalk record -e task-clock -i 1ms --", scenario);
}

static const char *const with_both_signals[] = {
    "masks waits_under_a_handlers_mask",
    "masks waits_under_a_raw_mask",
    "masks waits_with_it_blocked_by_name",
    "masks waits_under_a_contexts_mask",
    "masks sigwait_gets_it_in_order",
    "masks another_thread_waits_for_it",
    "masks a_signalfd_for_all_gets_it",
    "masks a_signalfd_for_it_alone_gets_it",
    "masks a_signalfd_under_a_raw_mask_gets_it",
    "masks a_handler_gets_it_once_unblocked",
    "masks sigsuspend_gets_it",
    "masks old_and_raw_calls_set_its_action",
    "inherit exec_keeps_it_ignored",
    "inherit exec_keeps_it_blocked",
    "inherit exec_leaves_no_sample_pending",
    "inherit exec_keeps_the_hosts_pending",
    "inherit vfork_keeps_it_ignored",
    "inherit spawn_keeps_it_ignored",
    "inherit spawn_keeps_it_blocked",
    "inherit a_failed_exec_changes_nothing",
    "threads timer_notification",
    "confined debugs_its_child",
};

static const char *const with_timer_only[] = {
    "masks bad_pointers_are_refused",
    "stacks a_handler_has_the_threads_whole_stack",
    "stacks handlers_nest_on_the_hosts_stack",
    "stacks signals_that_come_together_get_the_hosts_stack",
    "stacks interrupted_code_keeps_its_registers",
    "stacks a_forgotten_stack_is_never_written",
    "stacks a_handler_works_on_a_third_stack",
    "stacks an_overflow_is_caught_on_the_hosts_stack",
    "stacks an_overflow_kills_a_host_with_no_stack",
    "threads c11_thread",
    "threads c11_thread_outlives_main",
    "threads queue_notification",
    "threads aio_notification",
    "threads aio_list_notification",
    "threads lookup_notification",
    "confined forbids_the_time_stamp_counter",
    "confined traps_its_system_calls",
};

static void add(const char *suite, void (*test)(const void *), const char *scenario)
{
    test_register(suite, strchr(scenario, ' ') + 1, test, scenario, __FILE__, __LINE__);
}

BEFORE_TESTS static void register_scenarios(void)
{
    for (size_t i = 0; i < sizeof with_both_signals / sizeof *with_both_signals; i++) {
        add("timer", check_with_timer, with_both_signals[i]);
        add("perf", check_with_perf, with_both_signals[i]);
    }
    for (size_t i = 0; i < sizeof with_timer_only / sizeof *with_timer_only; i++)
        add("timer", check_with_timer, with_timer_only[i]);
}

static void check_note(const char *scenario, const char *note)
{
    require_bare_success("", scenario);
    ASSERT_CONTAINS(check("sigwalk record -i 4ms --", scenario), note);
}

TEST(notes, name_a_shared_signal)
{
    check_note("masks sigwait_gets_it_in_order", "was sent signal 59");
}

TEST(notes, name_trapped_system_calls)
{
    check_note("confined traps_its_system_calls", "syscall user dispatch");
}

TEST(notes, name_a_debugger)
{
    check_note("confined debugs_its_child", "traces with ptrace");
}

TEST(perf, is_refused_where_a_blocked_trap_kills)
{
    require_perf_event("task-clock");
    const char *forcing = PROGRAM "confined forces_blocked_signals";
    struct outcome recorded =
        run("COMMAND='exec sigwalk record -e task-clock -- true' %s", forcing);
    ASSERT_MSG(recorded.status != 0, "it was not refused");
    ASSERT_CONTAINS(recorded.err, "would kill a program that blocks SIGTRAP");
    struct outcome preloaded =
        run("COMMAND='SIGWALK_OPTIONS=event=task-clock LD_PRELOAD=$AGENT exec true' %s", forcing);
    ASSERT_EQ(preloaded.status, 0);
    ASSERT_CONTAINS(preloaded.err, "would kill a program that blocks SIGTRAP");
}

/* Every call of the root takes the same number of instructions. */
static void check_trace(const char *scenario, int calls)
{
#ifndef __x86_64__
    SKIP("this CPU has no native traces");
#endif
    const char *total = "sigwalk report -f collapsed | awk '{ n += $NF } END { print n }'";
    RUN_OK(PROGRAM "traced %s", scenario);
    RUN_OK("sigwalk trace --calls 1 --root root -- " PROGRAM "traced %s", scenario);
    long each = strtol(RUN_OK("%s", total), NULL, 10);
    RUN_OK("sigwalk trace --root root -- " PROGRAM "traced %s", scenario);
    ASSERT_GE(each, 1);
    ASSERT_EQ(strtol(RUN_OK("%s", total), NULL, 10), calls * each);
}

TEST(trace, in_waits)
{
    check_trace("in_waits", 5);
}

TEST(trace, under_old_and_raw_calls)
{
    check_trace("under_old_and_raw_calls", 5);
}

TEST(trace, under_handlers_and_contexts)
{
    check_trace("under_handlers_and_contexts", 2);
}

TEST(trace, in_threads_born_blocked)
{
    check_trace("in_threads_born_blocked", 2);
}

TEST(private_stack, has_a_guard_page)
{
    uintptr_t low = (uintptr_t)map_guarded_stack(64 << 10);
    ASSERT_TRUE(cpu_is_readable(low));
    ASSERT_FALSE(cpu_is_readable(low - 1));
}
