#include "embedding.h"

#include <sys/wait.h>

struct totals {
    uint64_t weight[3]; /* by kind */
    uint64_t samples, labelled_a, labelled_b;
    int results[6];
};

static void add_up(const struct sigwalk_sample *sample, void *data)
{
    struct totals *totals = data;
    totals->weight[sample->kind] += sample->weight;
    totals->samples += sample->kind == SIGWALK_SAMPLE_TAKEN;
    if (sample->label_count == 1 && strcmp(sample->labels[0], "request") == 0) {
        totals->labelled_a += strcmp(sample->labels[1], "a") == 0;
        totals->labelled_b += strcmp(sample->labels[1], "bbbbbbbb") == 0;
    }
}

static FRAME void *early_bird(void *barrier)
{
    pthread_barrier_wait(barrier);
    burn(200);
    return NULL;
}

TEST(embedding, finds_threads_that_were_there_before)
{
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_t thread = start_thread(early_bird, &barrier);
    ASSERT_EQ(sigwalk_start(CONFIG(.file = capture(), .interval_ns = 4 * MS)), 0);
    pthread_barrier_wait(&barrier);
    pthread_join(thread, NULL);
    ASSERT_EQ(sigwalk_stop(), 0);
    ASSERT_SHARE(RUN_OK("sigwalk report -f collapsed"), "early_bird;burn", 0.8);
}

TEST(embedding, leaves_out_the_time_spent_paused)
{
    struct totals totals = {0};
    ASSERT_EQ(sigwalk_start(CONFIG(.callback = add_up, .data = &totals)), 0);
    burn(100);
    ASSERT_EQ(sigwalk_pause(), 0);
    ASSERT_EQ(sigwalk_pause(), 0);
    burn(300);
    ASSERT_EQ(sigwalk_resume(), 0);
    ASSERT_EQ(sigwalk_resume(), 0);
    burn(100);
    ASSERT_EQ(sigwalk_stop(), 0);
    ASSERT_GE(totals.weight[0] + totals.weight[1], 200 * MS);
    ASSERT_LE(totals.weight[0] + totals.weight[1], 220 * MS);
    ASSERT_EQ(totals.samples, counters().taken);
    ASSERT_EQ(totals.samples, counters().written);
}

TEST(embedding, a_flush_makes_the_capture_readable)
{
    ASSERT_EQ(sigwalk_start(CONFIG(.file = capture())), 0);
    burn(60);
    uint64_t taken = counters().taken;
    ASSERT_EQ(sigwalk_flush(), 0);
    ASSERT_GE(counters().written, taken);
    ASSERT_GE(json_integer(RUN_OK("sigwalk stats --json"), "samples"), taken);
    ASSERT_EQ(sigwalk_stop(), 0);
}

static FRAME void *masked(void *unused)
{
    sigset_t all;
    sigfillset(&all);
    sigwalk_thread_register();
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    burn(500);
    pthread_sigmask(SIG_UNBLOCK, &all, NULL);
    return unused;
}

TEST(embedding, time_with_the_signal_blocked_is_unsampled_not_charged_to_the_unblocking)
{
    struct totals totals = {0};
    ASSERT_EQ(sigwalk_start(CONFIG(.callback = add_up, .data = &totals)), 0);
    pthread_join(start_thread(masked, NULL), NULL);
    ASSERT_EQ(sigwalk_stop(), 0);
    ASSERT_GE(totals.weight[SIGWALK_SAMPLE_UNSAMPLED], 480 * MS);
    ASSERT_LE(totals.weight[SIGWALK_SAMPLE_TAKEN], 30 * MS);
}

TEST(embedding, a_signal_still_pending_at_the_stop_is_harmless)
{
    sigset_t all, pending;
    sigfillset(&all);
    ASSERT_EQ(sigwalk_start(CONFIG(.file = capture(), .options = "event=signals,interval=1ms")), 0);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    do {
        burn(5);
        sigpending(&pending);
    } while (!sigismember(&pending, sigwalk_signal()));
    ASSERT_EQ(sigwalk_stop(), 0);
    uint64_t taken = counters().taken;
    pthread_sigmask(SIG_UNBLOCK, &all, NULL);
    ASSERT_EQ(counters().taken, taken);
}

static FRAME void in_child(void)
{
    burn(200);
}

TEST(embedding, follows_a_fork_and_flushes_at_exit)
{
    ASSERT_EQ(sigwalk_start(CONFIG(.file = capture())), 0);
    pid_t child = fork();
    if (child == 0) {
        in_child();
        exit(0);
    }
    ASSERT_EQ(waitpid(child, NULL, 0), child);
    ASSERT_EQ(sigwalk_stop(), 0);
    ASSERT_SHARE(RUN_OK("sigwalk report -f collapsed"), "in_child;burn", 0.8);
}

TEST(embedding, never_writes_to_a_descriptor_that_the_host_has_taken)
{
    ASSERT_EQ(sigwalk_start(CONFIG(.file = capture())), 0);
    ASSERT_EQ(sigwalk_flush(), 0);
    FILE *own = tmpfile();
    for (int fd = 1000; fd < 1004; fd++)
        ASSERT_EQ(dup2(fileno(own), fd), fd);
    burn(250);
    ASSERT_EQ(sigwalk_stop(), 0);
    ASSERT_EQ(lseek(1000, 0, SEEK_END), 0);
    ASSERT_GE(json_integer(RUN_OK("sigwalk stats --json"), "cpu_ns"), 250 * MS);
}

TEST(labels, every_sample_sees_a_whole_value_however_often_it_changes)
{
    struct totals totals = {0};
    ASSERT_EQ(sigwalk_label_set("request", "a"), 0);
    ASSERT_EQ(sigwalk_start(CONFIG(.callback = add_up, .data = &totals,
                                   .options = "event=signals,interval=100us")),
              0);
    while (counters().taken < 200) {
        sigwalk_label_set("request", "bbbbbbbb");
        sigwalk_label_set("request", "a");
    }
    ASSERT_EQ(sigwalk_stop(), 0);
    ASSERT_GT(totals.labelled_a, 0);
    ASSERT_GT(totals.labelled_b, 0);
    ASSERT_EQ(totals.labelled_a + totals.labelled_b, totals.samples);
}

static FRAME void *labelled_work(void *value)
{
    sigwalk_thread_register();
    if (value)
        sigwalk_label_set("request", value);
    burn(150);
    return NULL;
}

TEST(labels, filter_reports_and_end_with_their_thread)
{
    ASSERT_EQ(sigwalk_start(CONFIG(.file = capture())), 0);
    pthread_join(start_thread(labelled_work, "checkout"), NULL);
    pthread_join(start_thread(labelled_work, NULL), NULL);
    ASSERT_EQ(sigwalk_stop(), 0);
    int64_t cpu_ns =
        json_integer(RUN_OK("sigwalk stats --json --label request=checkout"), "cpu_ns");
    ASSERT_GE(cpu_ns, 90 * MS);
    ASSERT_LE(cpu_ns, 160 * MS);
}

TEST(labels, have_limits)
{
    ASSERT_EQ(sigwalk_label_set(NULL, "x"), -EINVAL);
    ASSERT_EQ(sigwalk_label_set(text_of("%032d", 0), "x"), -E2BIG);
    ASSERT_EQ(sigwalk_label_set("key", text_of("%0128d", 0)), -E2BIG);
    for (int i = 0; i < SIGWALK_MAX_LABELS; i++)
        ASSERT_EQ(sigwalk_label_set(text_of("%031d", i), text_of("%0127d", i)), 0);
    ASSERT_EQ(sigwalk_label_set("ninth", "x"), -ENOSPC);
    ASSERT_EQ(sigwalk_label_set(text_of("%031d", 3), "changed"), 0);
    ASSERT_EQ(sigwalk_label_set(text_of("%031d", 3), NULL), 0);
    ASSERT_EQ(sigwalk_label_set("ninth", "x"), 0);
}

static void call_back_in(const struct sigwalk_sample *sample, void *data)
{
    (void)sample;
    int results[] = {sigwalk_start(CONFIG()), sigwalk_pause(), sigwalk_resume(),
                     sigwalk_flush(),         sigwalk_stop(),  sigwalk_thread_register()};
    memcpy(((struct totals *)data)->results, results, sizeof results);
}

static void *fail_to_stop(void *unused)
{
    bool was_empty = !*sigwalk_last_error();
    sigwalk_stop();
    return was_empty ? strdup(sigwalk_last_error()) : unused;
}

TEST(misuse, is_explained_to_the_thread_that_made_it)
{
    ASSERT_EQ(sigwalk_start(CONFIG(.options = "intervl=1ms")), -EINVAL);
    void *others;
    pthread_join(start_thread(fail_to_stop, NULL), &others);
    ASSERT_STREQ(others, "the sampler is not running");
    free(others);
    ASSERT_CONTAINS(sigwalk_last_error(), "unknown option 'intervl'");
    ASSERT_EQ(sigwalk_start(CONFIG(.options = "event=nativemem")), -EINVAL);
    ASSERT_CONTAINS(sigwalk_last_error(), "nativemem needs the agent");
    ASSERT_EQ(sigwalk_start(CONFIG(.file = "/missing/x.data")), -ENOENT);
    ASSERT_CONTAINS(sigwalk_last_error(), "cannot write /missing/x.data");
}

TEST(misuse, returns_an_error_and_harms_nothing)
{
    ASSERT_EQ(sigwalk_stop(), -ESRCH);
    ASSERT_EQ(sigwalk_pause(), -ESRCH);
    ASSERT_EQ(sigwalk_resume(), -ESRCH);
    ASSERT_EQ(sigwalk_flush(), -ESRCH);
    ASSERT_EQ(sigwalk_start(NULL), -EINVAL);
    ASSERT_EQ(sigwalk_start(&(struct sigwalk_config){.size = 8}), -EINVAL);
    ASSERT_EQ(sigwalk_start(CONFIG(.interval_ns = 1)), -EINVAL);
    ASSERT_EQ(sigwalk_start(CONFIG(.options = "intervl=1ms")), -EINVAL);
    ASSERT_EQ(sigwalk_start(CONFIG(.file = "/no/such/folder/x")), -ENOENT);
    ASSERT_EQ(sigwalk_get_counters(NULL), -EINVAL);
    ASSERT_EQ(sigwalk_get_counters(&(struct sigwalk_counters){.size = 8}), -EINVAL);

    struct totals totals = {0};
    ASSERT_EQ(sigwalk_start(CONFIG(.callback = call_back_in, .data = &totals)), 0);
    ASSERT_EQ(sigwalk_start(CONFIG(.file = capture())), -EALREADY);
    burn(100);
    ASSERT_EQ(sigwalk_stop(), 0);
    ASSERT_EQ(sigwalk_stop(), -ESRCH);
    for (size_t i = 0; i < 6; i++)
        ASSERT_EQ(totals.results[i], -EDEADLK);
    ASSERT_GT(counters().written, 0);
}
