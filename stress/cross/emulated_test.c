/* Records the AArch64 hosts and Java workloads under qemu-user, and holds this machine's own
 * `sigwalk report` of them to the rows of their cases.tsv. aarch64.sh sets the environment. */
#include "stacks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CROSS "$BUILD/aarch64"
#define RECORD                                                                                     \
    "rm -f sigwalk.data; qemu-aarch64 -E SIGWALK_OPTIONS=interval=4ms -E LD_PRELOAD=" CROSS        \
    "/lib/libsigwalk-agent.so "
#define JAVA                                                                                       \
    "$SIGWALK_SYSROOT/usr/lib/jvm/java-17-openjdk-arm64/bin/java -cp " CROSS                       \
    "/jvm:/usr/share/java/h2.jar -Djava.library.path=" CROSS "/jvm"

enum { MAX_ROWS = 256, JDK = 17, JAVA_SECONDS = 6, MAX_SLOWDOWN = 8 };

/* The Java rows' shares are for real CPUs. Emulation slows the VM's start and its compilers far
 * more than the compiled loops, so each stack needs only this part of its share. */
static const double JAVA_SHARE_KEPT = 0.1;

static struct row {
    char name[32], flags[128], pattern[512];
    int status;
    double least_share;
} rows[MAX_ROWS];
static size_t row_count;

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

static bool same_run(const struct row *left, const struct row *right)
{
    return strcmp(left->name, right->name) == 0 && strcmp(left->flags, right->flags) == 0;
}

/* The emulator's own start is charged to the process, and no sample can stand for it. */
static void check_shares(const struct row *first, double part_kept)
{
    const char *collapsed = RUN_OK("sigwalk report -f collapsed | grep -v '^.unsampled. '");
    const char *failures = "";
    for (const struct row *row = first; row < rows + row_count; row++) {
        double share = same_run(row, first) ? stack_share(collapsed, row->pattern) : 1;
        if (share < part_kept * row->least_share)
            failures = text_of("%s%s has %.4f\n", failures, row->pattern, share);
    }
    ASSERT_MSG(!*failures, "%s", failures);
    const char *cut = "^\\[truncated:(?!depth_limit)";
    printf("%s: %.2f%% truncated\n", first->name, 100 * stack_share(collapsed, cut));
    ASSERT_MSG(stack_share(collapsed, cut) <= 0.02, "%s",
               RUN_OK("sigwalk report -f collapsed | grep ^.trunc | cut -c -200"));
}

static void check_host(const void *argument)
{
    const struct row *first = argument;
    for (size_t i = 0; i < sizeof cannot_run / sizeof cannot_run[0]; i++)
        if (strcmp(cannot_run[i][0], first->name) == 0)
            SKIP("%s", cannot_run[i][1]);
    struct outcome outcome = run(RECORD CROSS "/tests/hosts/%s", first->name);
    ASSERT_MSG(outcome.status == first->status, "status %d: %s", outcome.status, outcome.err);
    check_shares(first, 1);
}

/* qemu delivers signals only between its blocks of instructions, and so never in an inlined method
 * or half-way through a prologue. These workloads are about just that. */
static bool needs_every_instruction(const char *name)
{
    return text_matches(name, "^(Split|Handles|Megamorphic)$");
}

/* Returns the CPU time that it took, in seconds. */
static double record_workload(const struct row *row, double duration)
{
    const char *mode = needs_every_instruction(row->name)
                           ? "export QEMU_SINGLESTEP=1 QEMU_ONE_INSN_PER_TB=1;"
                           : "";
    struct outcome outcome = run("%s " RECORD JAVA " %s %s %.1f", mode,
                                 strcmp(row->flags, "-") ? row->flags : "", row->name, duration);
    ASSERT_MSG(outcome.status == 0, "status %d: %s%s", outcome.status, outcome.out, outcome.err);
    ASSERT_CONTAINS(outcome.out, text_of("%s ok", row->name));
    return (double)outcome.cpu_ns / 1e9;
}

/* Workloads run by the clock, so a busy machine needs longer ones. */
static void check_workload(const void *argument)
{
    static double slowdown = 1;
    const struct row *first = argument;
    double wanted = needs_every_instruction(first->name) ? 2 * JAVA_SECONDS : JAVA_SECONDS;
    while (record_workload(first, wanted * slowdown) < wanted && slowdown < MAX_SLOWDOWN)
        slowdown *= 2;
    check_shares(first, JAVA_SHARE_KEPT);
}

static bool parse_host(const char *line, struct row *row)
{
    return sscanf(line, "%31[^\t]\t%d\t%511[^\t]\t%lf", row->name, &row->status, row->pattern,
                  &row->least_share) == 4;
}

static bool parse_workload(const char *line, struct row *row)
{
    int first_jdk, last_jdk;
    return sscanf(line, "%31[^\t]\t%d-%d\t%127[^\t]\t%511[^\t]\t%lf", row->name, &first_jdk,
                  &last_jdk, row->flags, row->pattern, &row->least_share) == 6 &&
           first_jdk <= JDK && JDK <= last_jdk;
}

static void register_table(const char *suite, bool (*parse)(const char *, struct row *),
                           void (*check)(const void *))
{
    FILE *table = fopen(text_of("%s/stress/%s/cases.tsv", SOURCE_DIR, suite), "r");
    if (!table)
        abort();
    for (char line[1024]; row_count < MAX_ROWS && fgets(line, sizeof line, table);) {
        struct row *row = &rows[row_count], *earlier = rows;
        if (!parse(line, row))
            continue;
        row_count++;
        while (!same_run(earlier, row))
            earlier++;
        bool has_flags = strlen(row->flags) > 1;
        if (earlier == row)
            test_register(suite, has_flags ? text_of("%s_%zu", row->name, row_count) : row->name,
                          check, row, __FILE__, __LINE__);
    }
    fclose(table);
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
    register_table("hosts", parse_host, check_host);
    register_table("jvm", parse_workload, check_workload);
}
