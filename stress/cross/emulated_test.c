/* Records the AArch64 hosts and Java workloads under qemu-user, and holds this machine's own
 * `sigwalk report` of them to the rows of their cases.tsv. aarch64.sh sets the environment. */
#include "cases.h"
#include "stacks.h"

#include <stdio.h>
#include <string.h>

#define CROSS "$BUILD/aarch64"
#define RECORD                                                                                     \
    "rm -f sigwalk.data; qemu-aarch64 -E SIGWALK_OPTIONS=interval=4ms -E LD_PRELOAD=" CROSS        \
    "/lib/libsigwalk-agent.so "
#define JAVA                                                                                       \
    "$SIGWALK_SYSROOT/usr/lib/jvm/java-17-openjdk-arm64/bin/java -cp " CROSS                       \
    "/jvm:/usr/share/java/h2.jar -Djava.library.path=" CROSS "/jvm"

enum { JDK = 17, SECONDS = 40, SINGLE_STEP_SECONDS = 160 };

static const char *const cannot_run[][2] = {
    {"exec_chain", "the kernel cannot exec a foreign program"},
    {"spawns", "the kernel cannot exec a foreign program"},
    {"fork_child", "qemu aborts when the child of a threaded process starts a thread"},
    {"drops_privileges", "qemu aborts when the child of a threaded process starts a thread"},
    {"unshare_user", "qemu has a thread of its own"},
    {"many_threads", "making 1,000 emulated threads takes more CPU than the host measures"},
    {"thread_churn", "making 2,400 emulated threads takes more CPU than the host measures"},
    {"sqlite_query", "translating SQLite takes more CPU than the host measures"},
};

/* The emulator's own start is charged to the process, and no sample can stand for it. */
static const char *stacks_of(const char *filters)
{
    return RUN_OK("sigwalk report -f collapsed %s | grep -v '^.unsampled. '", filters);
}

/* The rows of a run that miss their shares. Those that start in the workload's own class are held
 * against `own`, and the others against `all`. */
static const char *misses(const struct case_row *first, const char *all, const char *own)
{
    const char *failures = "";
    for (const struct case_row *row = first; row; row = row->next) {
        if (row->last_jdk && !is_for_jdk(row, JDK))
            continue;
        bool is_own = strncmp(row->stack, row->name, strlen(row->name)) == 0;
        double share = stack_share(is_own ? own : all, row->stack);
        if (share < row->least_share)
            failures = text_of("%s%s has %.4f\n", failures, row->stack, share);
    }
    return failures;
}

static void check_truncation(const char *name)
{
    double share = stack_share(stacks_of(""), "^\\[truncated:(?!depth_limit)");
    printf("%s: %.2f%% truncated\n", name, 100 * share);
    ASSERT_MSG(share <= 0.02, "%s",
               RUN_OK("sigwalk report -f collapsed | grep ^.trunc | cut -c -200"));
}

static void check_host(const void *argument)
{
    const struct case_row *first = argument;
    for (size_t i = 0; i < sizeof cannot_run / sizeof cannot_run[0]; i++)
        if (strcmp(cannot_run[i][0], first->name) == 0)
            SKIP("%s", cannot_run[i][1]);
    struct outcome outcome = run(RECORD CROSS "/tests/hosts/%s", first->name);
    ASSERT_MSG(outcome.status == first->status, "status %d: %s", outcome.status, outcome.err);
    const char *all = stacks_of("");
    ASSERT_STREQ(misses(first, all, all), "");
    check_truncation(first->name);
}

/* qemu delivers signals only between its blocks of instructions, and so never in an inlined method
 * or half-way through a prologue. These workloads are about just that. */
static bool needs_every_instruction(const char *name)
{
    return text_matches(name, "^(Split|Handles|Megamorphic)$");
}

static void record_workload(const struct case_row *row, int seconds)
{
    const char *mode = needs_every_instruction(row->name)
                           ? "export QEMU_SINGLESTEP=1 QEMU_ONE_INSN_PER_TB=1;"
                           : "";
    struct outcome outcome =
        run("%s " RECORD JAVA " %s %s %d", mode, row->flags, row->name, seconds);
    ASSERT_MSG(outcome.status == 0, "status %d: %s%s", outcome.status, outcome.out, outcome.err);
    ASSERT_CONTAINS(outcome.out, text_of("%s ok", row->name));
    check_truncation(text_of("%s for %d s", row->name, seconds));
}

/* Emulation slows the VM's start and its compilers far more than compiled loops. So a workload is
 * judged by the second half of a long run, within its own thread. */
static void check_workload(const void *argument)
{
    const struct case_row *first = argument;
    int seconds = needs_every_instruction(first->name) ? SINGLE_STEP_SECONDS : SECONDS;
    record_workload(first, seconds);
    long long ms = json_integer(RUN_OK("sigwalk stats --json"), "duration_ns") / 1000000;
    const char *late = text_of("--from %lldms", ms - seconds * 500LL);
    const char *own = stacks_of(text_of("%s -t main -t overflow", late));
    ASSERT_STREQ(misses(first, stacks_of(late), own), "");
}

static void register_host(const struct case_row *first)
{
    test_register("hosts", first->name, check_host, first, __FILE__, __LINE__);
}

static void register_workload(const struct case_row *first)
{
    while (first && !is_for_jdk(first, JDK))
        first = first->next;
    if (first)
        test_register("jvm",
                      *first->flags ? text_of("%s_%zu", first->name, first->number) : first->name,
                      check_workload, first, __FILE__, __LINE__);
}

TEST(jvm, frames_equal_the_vm_s_own_traces)
{
    const char *counts = RUN_OK("qemu-aarch64 " JAVA " -agentpath:" CROSS
                                "/tests/lib/libtrace_oracle.so -Xbatch Traces 9000");
    printf("%s", counts);
    ASSERT_EQ(json_integer(counts, "wrong"), 0);
    ASSERT_EQ(json_integer(counts, "truncated"), 0);
    ASSERT_GT(json_integer(counts, "interpreted"), 1000);
    ASSERT_GT(json_integer(counts, "c1"), 1000);
    ASSERT_GT(json_integer(counts, "c2"), 1000);
}

BEFORE_TESTS static void register_runs(void)
{
    each_case_run(HOST_CASES, register_host);
    each_case_run(JVM_CASES, register_workload);
}
