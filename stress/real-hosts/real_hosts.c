/* Runs each case bare and then profiled. It must behave the same, and leave a right profile. */
#include "stacks.h"

#include <stdio.h>
#include <unistd.h>

enum { MAX_EXPECTED = 4 };

struct real_host {
    const char *name;
    const char *needs;  /* a program */
    double least_whole; /* the share of samples that reach the root with no guess */
    bool refuses_root;
    struct {
        const char *stack;
        double least; /* share of the whole tree's CPU time */
    } expected[MAX_EXPECTED];
};

/* clang-format off */
static const struct real_host hosts[] = {
    {"nginx", "nginx", 0.99, false, {
        {";main;ngx_master_process_cycle;.*;ngx_process_events_and_timers;.*;deflate;", 0.7}}},
    {"postgresql", "initdb", 0.99, true, {
        {";main;PostmasterMain;.*PostgresMain;.*;tuplesort_", 0.03},
        {";main;PostmasterMain;.*;ParallelWorkerMain;", 0.03},
        {";PostgresMain;.*;ExecCreateTableAs;", 0.1}}},
    {"redis", "redis-server", 0.99, false, {
        {";main;aeMain;.*;evalGenericCommand;.*;zaddGenericCommand;", 0.2},
        {";rdbSaveBackground;rdbSave;", 0.01}}},
    {"make", "make", 0.99, false, {
        {";main;toplev::main;.*;execute_pass_list;", 0.5}}},
    {"python", "/usr/bin/python3", 0.99, false, {
        {";Py_BytesMain;.*;<module> \\(", 0.85}}},
    {"node", "node", 0.99, false, {
        {"^_start;.*;node::Start;.*;v8::[^;]*::Call;.*fibonacci", 0.1},
        {";node::worker::Worker::Run;.*fibonacci", 0.1},
        {"^[^[].*;PKCS5_PBKDF2_HMAC", 0.1}}},
    {"rust", "rustc", 0.95, false, {
        {"^[^[].*;threads::Keys::median;", 0.3},
        {";main;.*threads::main;threads::catch_panics;.*;_Unwind_RaiseException", 0.03}}},
    {"go", "go", 0.99, false, {
        {"main\\.main\\.func1;main\\.spinInGo\\b", 0.1},
        {"\\b(main\\.spinInGo|runtime\\.asyncPreempt)\\b", 0.25},
        {"\\bspin_in_c\\b", 0.3}}},
    {"jemalloc", "gcc", 0.99, false, {
        {";worker;churn;", 0.3}, {";main;churn;", 0.15}}},
    {"tcmalloc", "gcc", 0.99, false, {
        {";worker;churn;", 0.3}, {";main;churn;", 0.15}}},
    {"asan", "gcc", 0.99, false, {
        {";worker;churn;", 0.3}, {";main;churn;", 0.15}}},
};
/* clang-format on */

/* What the kernel charged to the case's shell and all that it waited for. */
static double charged_seconds(void)
{
    double total = 0, minutes, seconds;
    int used;
    for (const char *at = read_file("times", NULL);
         sscanf(at, "%lfm%lfs%n", &minutes, &seconds, &used) == 2; at += used)
        total += 60 * minutes + seconds;
    return total;
}

static void check_profile(const struct real_host *host)
{
    const char *stats = RUN_OK("sigwalk stats --json");
    double samples = (double)json_integer(stats, "samples");
    double whole = (double)json_integer(stats, "complete") / samples;
    double guessed = (double)json_integer(stats, "guessed") / samples;
    double time = (double)json_integer(stats, "cpu_ns") / 1e9 / charged_seconds();
    const char *stacks = RUN_OK("sigwalk report -f collapsed");
    double unsampled = stack_share(stacks, "\\[unsampled\\]");
    printf("%s: %.0f samples, %.2f%% whole, %.2f%% guessed; %.1f%% of the CPU time charged, "
           "%.1f%% unsampled\n",
           host->name, samples, 100 * whole, 100 * guessed, 100 * time, 100 * unsampled);

    for (int i = 0; i < MAX_EXPECTED && host->expected[i].stack; i++)
        ASSERT_SHARE(stacks, host->expected[i].stack, host->expected[i].least);
    ASSERT_MSG(whole >= host->least_whole, "too few whole stacks:\n%s", stats);
    ASSERT_MSG(time > 0.97 && time < 1.03, "the time does not add up:\n%s", stats);
    ASSERT_MSG(unsampled < 0.2, "too much is unsampled:\n%s", stats);
    ASSERT_EQ(json_integer(stats, "dropped"), 0);
}

static void run_host(const void *argument)
{
    const struct real_host *host = argument;
    require_program(host->needs);
    /* Other users may have no way into the checkout. */
    RUN_OK("chmod 777 . && mkdir bin lib && cp $BUILD/bin/sigwalk bin && cp $AGENT lib &&"
           "cp -r $BUILD/libexec $SOURCE/stress/real-hosts . && chmod -R a+rX .");
    const char *as_user = host->refuses_root && geteuid() == 0
                              ? "setpriv --reuid=nobody --regid=nogroup --clear-groups"
                              : "";
    const char *step = text_of("env LC_ALL=C real-hosts/case.sh %s", host->name);
    RUN_OK("%s %s prepare", as_user, step);

    /* The host's streams go to files, apart from the summary that `record` prints. */
    const char *work = text_of("sh -c 'exec %s work >stdout 2>stderr'", step);
    RUN_OK("%s %s || { cat stderr >&2; false; }", as_user, work);
    const char *out = read_file("stdout", NULL), *err = read_file("stderr", NULL);
    ASSERT_MSG(*out, "the case printed nothing to compare");
    RUN_OK(
        "%s bin/sigwalk record -i 4ms -e ${HOSTS_EVENTS:-cpu} -- %s || { cat stderr >&2; false; }",
        as_user, work);
    RUN_OK("cp sigwalk.data $BUILD/real-hosts/%s.data", host->name);
    ASSERT_STREQ(read_file("stdout", NULL), out);
    ASSERT_STREQ(read_file("stderr", NULL), err);
    check_profile(host);
}

BEFORE_TESTS static void register_hosts(void)
{
    for (size_t i = 0; i < sizeof hosts / sizeof *hosts; i++)
        test_register("real_hosts", hosts[i].name, run_host, &hosts[i], __FILE__, __LINE__);
}

TEST(real_hosts, tsan)
{
    RUN_OK("gcc -O2 -fsanitize=thread -o allocate $SOURCE/stress/real-hosts/programs/allocate.c");
    struct outcome profiled = run("sigwalk record -- ./allocate 1000");
    ASSERT_EQ(profiled.status, 0);
    ASSERT_STREQ(profiled.out, RUN_OK("./allocate 1000"));
    ASSERT_CONTAINS(profiled.err, "running unprofiled");
    ASSERT_LACKS(profiled.err, "WARNING: ThreadSanitizer");
}
