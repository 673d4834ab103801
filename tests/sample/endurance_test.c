#include "embedding.h"
#include "sampler/handler/signal_entry.h"
#include "sampler/sampler.h"
#include "sampler/state.h"

#include <dirent.h>
#include <semaphore.h>
#include <sys/resource.h>

static atomic_bool is_over;

static void *live_briefly(void *registers)
{
    if (registers)
        sigwalk_thread_register();
    sigwalk_label_set("life", "brief");
    usleep(200);
    return NULL;
}

static void *churn(void *registers)
{
    while (!atomic_load(&is_over))
        pthread_join(start_thread(live_briefly, registers), NULL);
    return NULL;
}

static int count_descriptors(void)
{
    int count = 0;
    DIR *folder = opendir("/proc/self/fd");
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static void cycle_while_threads_come_and_go(const char *file, int cycles)
{
    atomic_store(&is_over, false);
    pthread_t first = start_thread(churn, NULL), second = start_thread(churn, &is_over);
    for (int i = 0; i < cycles; i++) {
        ASSERT_EQ(sigwalk_start(CONFIG(.file = file, .options = "append")), 0);
        ASSERT_EQ(sigwalk_stop(), 0);
    }
    atomic_store(&is_over, true);
    pthread_join(first, NULL);
    pthread_join(second, NULL);
}

TEST(endurance, ten_thousand_starts_leak_nothing)
{
    const char *file = capture();
    /* The walker's cache gets its pages once, in the first recording that lasts. */
    ASSERT_EQ(sigwalk_start(CONFIG(.file = file)), 0);
    burn(100);
    ASSERT_EQ(sigwalk_stop(), 0);
    cycle_while_threads_come_and_go(file, 200);
    long resident_kb = status_of("VmRSS"), mapped_kb = status_of("VmData");
    int descriptors = count_descriptors();

    cycle_while_threads_come_and_go(file, 10000);
    ASSERT_EQ(count_descriptors(), descriptors);
    ASSERT_LE(status_of("VmRSS"), resident_kb + 400);
    /* libc keeps up to 40 MB of stacks for reuse; a leak of one page a cycle would be as much. */
    ASSERT_LE(status_of("VmData"), mapped_kb + 36000);
    if (access("/proc/self/timers", R_OK) == 0)
        ASSERT_STREQ(read_file("/proc/self/timers", NULL), "");
}

static FRAME void deep_until(int depth, bool (*is_done)(void))
{
    if (depth > 0)
        deep_until(depth - 1, is_done);
    else
        while (!is_done())
            burn(1);
    KEEP(&depth);
}

static bool has_dropped_many(void)
{
    return counters().dropped >= 100;
}

static sem_t gate;
static uint64_t weights[3];

static void stall(const struct sigwalk_sample *sample, void *unused)
{
    (void)unused;
    sem_wait(&gate);
    sem_post(&gate);
    weights[sample->kind] += sample->weight;
}

TEST(endurance, a_stalled_writer_costs_samples_not_memory)
{
    long resident_kb = status_of("VmRSS");
    int64_t cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    sem_init(&gate, 0, 0);
    ASSERT_EQ(sigwalk_start(CONFIG(.callback = stall, .interval_ns = 4 * MS)), 0);
    deep_until(8000, has_dropped_many);
    ASSERT_LE(status_of("VmRSS"), resident_kb + 12 * 1024);
    sem_post(&gate);
    cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_ns;
    ASSERT_EQ(sigwalk_stop(), 0);

    ASSERT_GT(counters().written, 0);
    ASSERT_EQ(counters().written + counters().dropped, counters().taken);
    ASSERT_GE(weights[SIGWALK_SAMPLE_DROPPED], 300 * MS);
    ASSERT_GE(weights[0] + weights[1] + weights[2], cpu_ns * 0.97);
}

static void add_if_main(const struct sigwalk_sample *sample, void *total)
{
    if (sample->tid == getpid())
        *(_Atomic int64_t *)total += (int64_t)sample->weight;
}

/* A timer fires up to a tick late, by a different amount each time. */
TEST(endurance, weights_never_run_ahead_of_the_threads_clock)
{
    _Atomic int64_t total = 0;
    int64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    ASSERT_EQ(sigwalk_start(CONFIG(.callback = add_if_main, .data = &total)), 0);
    for (uint64_t seen = 0; seen < 100;) {
        while (counters().taken == seen) {
        }
        seen = counters().taken;
        ASSERT_EQ(sigwalk_flush(), 0);
        int64_t recorded_ns = total;
        ASSERT_LE(recorded_ns, clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns);
    }
    ASSERT_EQ(sigwalk_stop(), 0);
}

TEST(endurance, a_full_disk_counts_every_sample_as_dropped)
{
    ASSERT_EQ(sigwalk_start(CONFIG(.file = "/dev/full", .interval_ns = 4 * MS)), 0);
    burn(300);
    ASSERT_EQ(sigwalk_flush(), -ENOSPC);
    ASSERT_EQ(sigwalk_stop(), -ENOSPC);
    ASSERT_GT(counters().taken, 0);
    ASSERT_EQ(counters().written, 0);
    ASSERT_EQ(counters().dropped, counters().taken);
}

static void set_file_size_limit(rlim_t bytes)
{
    ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, RLIM_INFINITY}), 0);
}

TEST(endurance, after_the_disk_recovers_the_capture_says_what_it_missed)
{
    ASSERT_EQ(sigwalk_start(CONFIG(.file = capture(), .interval_ns = 4 * MS)), 0);
    set_file_size_limit(100);
    burn(300);
    ASSERT_NE(sigwalk_flush(), 0);
    set_file_size_limit(RLIM_INFINITY);
    burn(300);
    ASSERT_EQ(sigwalk_stop(), 0);

    const char *stats = RUN_OK("sigwalk stats --json");
    ASSERT_EQ(json_integer(stats, "samples"), counters().written);
    ASSERT_EQ(json_integer(stats, "dropped"), counters().dropped);
    ASSERT_EQ(counters().written + counters().dropped, counters().taken);
    ASSERT_GE(json_integer(stats, "cpu_ns"), 600 * MS);
    ASSERT_SHARE(RUN_OK("sigwalk report -f collapsed"), "^\\[dropped\\]$", 0.35);
}

static void enter_again(const void *ucontext, int32_t tid)
{
    (void)tid;
    siginfo_t info = {.si_code = SI_TIMER};
    info.si_value.sival_ptr = (void *)signal_cookie(atomic_load(&sampler.threads.slots), 0);
    sampler_signal_handler(sigwalk_signal(), &info, (void *)ucontext);
}

TEST(endurance, a_reentry_is_counted_and_takes_no_sample)
{
    sampler_set_hook(enter_again);
    ASSERT_EQ(sigwalk_start(CONFIG(.file = capture())), 0);
    burn(100);
    ASSERT_EQ(sigwalk_pause(), 0);
    sampler_set_hook(NULL);
    ASSERT_EQ(sigwalk_stop(), 0);
    ASSERT_GT(counters().taken, 0);
    ASSERT_GE(atomic_load(&sampler.channel.counters->reentries) + 1, counters().taken);
}

TEST(endurance, the_queue_and_the_registry_pass_thread_sanitizer)
{
    struct outcome outcome = run("setarch -R \"$BUILD\"/tests/bin/sample_races");
    if (strstr(outcome.err, "setarch:"))
        SKIP("ThreadSanitizer needs address randomisation off: %s", outcome.err);
    ASSERT_STREQ(outcome.err, "");
    ASSERT_STREQ(outcome.out, "queue 1\nregistry 1\n");
}
