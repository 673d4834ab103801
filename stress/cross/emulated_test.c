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

enum { MAX_ROWS = 256, JDK = 17, FIRST_SECONDS = 5, MOST_SECONDS = 160 };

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
static const char *stacks_of(const char *filters)
{
    return RUN_OK("sigwalk report -f collapsed %s | grep -v '^.unsampled. '", filters);
}

/* The rows of a run that miss their shares. Those that start in the workload's own class are held
 * against `own`, and the others against `all`. */
static const char *misses(const struct row *first, const char *all, const char *own)
{
    const char *failures = "";
    for (const struct row *row = first; row < rows + row_count; row++) {
        bool is_own = strncmp(row->pattern, row->name, strlen(row->name)) == 0;
        double share = same_run(row, first) ? stack_share(is_own ? own : all, row->pattern) : 1;
        if (share < row->least_share)
            failures = text_of("%s%s has %.4f\n", failures, row->pattern, share);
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
    const struct row *first = argument;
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

static void record_workload(const struct row *row, int seconds)
{
    const char *mode = needs_every_instruction(row->name)
                           ? "export QEMU_SINGLESTEP=1 QEMU_ONE_INSN_PER_TB=1;"
                           : "";
    struct outcome outcome = run("%s " RECORD JAVA " %s %s %d", mode,
                                 strcmp(row->flags, "-") ? row->flags : "", row->name, seconds);
    ASSERT_MSG(outcome.status == 0, "status %d: %s%s", outcome.status, outcome.out, outcome.err);
    ASSERT_CONTAINS(outcome.out, text_of("%s ok", row->name));
    check_truncation(text_of("%s for %d s", row->name, seconds));
}

/* Emulation slows the VM's start and its compilers far more than compiled loops. So a workload is
 * judged by the second half of its time, within its own thread, and runs longer until it is warm.
 */
static void check_workload(const void *argument)
{
    const struct row *first = argument;
    const char *failures = "it did not run";
    int seconds = needs_every_instruction(first->name) ? 2 * FIRST_SECONDS : FIRST_SECONDS;
    for (; *failures && seconds <= MOST_SECONDS; seconds *= 4) {
        record_workload(first, seconds);
        long long ms = json_integer(RUN_OK("sigwalk stats --json"), "duration_ns") / 1000000;
        const char *late = text_of("--from %lldms", ms - seconds * 500LL);
        const char *own = stacks_of(text_of("%s -t main -t overflow", late));
        failures = misses(first, stacks_of(late), own);
    }
    ASSERT_STREQ(failures, "");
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
