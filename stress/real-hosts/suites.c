/* Other people's tests of signals, threads and processes must end as they do bare. */
#include "stacks.h"

#include <string.h>

static const char *const python_modules[] = {
    "test_signal", "test_threadsignals", "test_faulthandler", "test_eintr",
    "test_thread", "test_threading",     "test_fork1",        "test_wait3",
    "test_wait4",  "test_posix",         "test_subprocess"};

/* Each with the options that bound its processes. */
static const char *const stressors[] = {"sigabrt 1",
                                        "sigchld 1",
                                        "sigfd 1",
                                        "sigfpe 1",
                                        "sigio 1",
                                        "signal 1",
                                        "signest 1",
                                        "sigpending 1",
                                        "sigpipe 1",
                                        "sigq 1",
                                        "sigrt 1",
                                        "sigsegv 1",
                                        "sigsuspend 1",
                                        "sigtrap 1",
                                        "itimer 1",
                                        "timer 1",
                                        "usersyscall 1",
                                        "ptrace 1",
                                        "clone 1 --clone-max 8 --clone-ops 400",
                                        "fork 1 --fork-max 4",
                                        "vfork 1 --vfork-max 4",
                                        "pthread 1 --pthread-max 16",
                                        "stack 1",
                                        "stackmmap 1",
                                        "bad-altstack 1",
                                        "context 1",
                                        "longjmp 1"};

/* Unless the agent was loaded, the comparison would show nothing. */
static struct outcome run_recorded(const char *limits, const char *command)
{
    struct outcome outcome =
        run("%s; sigwalk record -i 4ms -e ${HOSTS_EVENTS:-cpu} -- %s", limits, command);
    const char *stats = RUN_OK("sigwalk stats --json");
    ASSERT_MSG(json_integer(stats, "cpu_ns") > 0, "nothing was recorded: %s", outcome.err);
    return outcome;
}

static void run_python_module(const void *module)
{
    require_program("/usr/bin/python3");
    if (run("/usr/bin/python3 -c 'import test.test_thread'").status != 0)
        SKIP("Python's test suite is not installed");
    const char *command = text_of("/usr/bin/python3 $SOURCE/stress/real-hosts/programs/"
                                  "run_unittests.py %s",
                                  (const char *)module);
    struct outcome bare = run("ulimit -c 0; %s", command);
    ASSERT_MSG(bare.status == 0 && text_matches(bare.out, "ran [1-9]"), "bare: %s", bare.err);
    struct outcome recorded = run_recorded("ulimit -c 0", command);
    ASSERT_MSG(recorded.status == 0 && strcmp(recorded.out, bare.out) == 0,
               "bare:\n%s\nrecorded, with status %d:\n%s\n%s", bare.out, recorded.status,
               recorded.out, recorded.err);
}

/* Whether it got any work done, by its table of metrics. */
static bool has_worked(struct outcome outcome)
{
    return text_matches(text_of("%s%s", outcome.out, outcome.err), "metrc: \\S+ \\S+ +[1-9]");
}

static void run_stressor(const void *stressor)
{
    require_program("stress-ng");
    const char *limits = "ulimit -c 0 -s 8192 -v 4000000";
    const char *command = text_of("stress-ng --%s -t 1 --verify --metrics", (const char *)stressor);
    struct outcome bare = run("%s; %s", limits, command), recorded = run_recorded(limits, command);
    ASSERT_MSG(recorded.status == bare.status && has_worked(recorded) == has_worked(bare),
               "bare, with status %d:\n%s%s\nrecorded, with status %d:\n%s%s", bare.status,
               bare.out, bare.err, recorded.status, recorded.out, recorded.err);
    if (!has_worked(bare))
        SKIP("it does nothing on this machine: %s%s", bare.out, bare.err);
}

BEFORE_TESTS static void register_suites(void)
{
    for (size_t i = 0; i < sizeof python_modules / sizeof *python_modules; i++)
        test_register("real_hosts", text_of("cpython_%s", python_modules[i] + strlen("test_")),
                      run_python_module, python_modules[i], __FILE__, __LINE__);
    for (size_t i = 0; i < sizeof stressors / sizeof *stressors; i++) {
        char *name = text_of("stress_ng_%.*s", (int)strcspn(stressors[i], " "), stressors[i]);
        if (strchr(name, '-')) /* which would negate a filter */
            *strchr(name, '-') = '_';
        test_register("real_hosts", name, run_stressor, stressors[i], __FILE__, __LINE__);
    }
}
