/* The writer thread, when it stalls and when the host forks at a bad moment. */
#include "embedding.h"
#include "sampler/process_life.h"
#include "sampler/state.h"
#include "writer/event_sample.h"
#include "writer/own_process.h"

#include <semaphore.h>
#include <sys/wait.h>

static sem_t has_stalled, may_go_on;
static atomic_bool must_stall;
static atomic_int jobs_done;

static void stall_if_asked(const struct sigwalk_sample *sample, void *unused)
{
    (void)sample, (void)unused;
    if (atomic_exchange(&must_stall, false)) {
        sem_post(&has_stalled);
        sem_wait(&may_go_on);
    }
}

static void start_with_stalling_callback(void)
{
    sem_init(&has_stalled, 0, 0);
    sem_init(&may_go_on, 0, 0);
    ASSERT_EQ(sigwalk_start(CONFIG(.callback = stall_if_asked, .interval_ns = 4 * MS)), 0);
}

static int count_job(void)
{
    return ++jobs_done;
}

TEST(writer, a_job_that_timed_out_before_it_began_never_runs)
{
    start_with_stalling_callback();
    atomic_store(&must_stall, true);
    while (sem_trywait(&has_stalled) != 0)
        burn(5);
    ASSERT_EQ(writer_run(&sampler.writer, count_job, 20 * MS), -ETIMEDOUT);
    sem_post(&may_go_on);
    ASSERT_EQ(writer_run(&sampler.writer, count_job, FOREVER), 1);
    ASSERT_EQ(sigwalk_stop(), 0);
}

TEST(writer, sampling_resumes_after_an_exec_that_gave_up_on_it)
{
    start_with_stalling_callback();
    ASSERT_EQ(sigwalk_flush(), 0);
    /* The suspension delivers this time as unsampled, so the writer stalls in the middle of it. */
    sigset_t ours;
    sigemptyset(&ours);
    sigaddset(&ours, sigwalk_signal());
    pthread_sigmask(SIG_BLOCK, &ours, NULL);
    burn(5);
    atomic_store(&must_stall, true);
    sampler_before_exec();
    ASSERT_EQ(sem_trywait(&has_stalled), 0);
    sampler_after_failed_exec();
    pthread_sigmask(SIG_UNBLOCK, &ours, NULL);

    uint64_t before = counters().taken;
    sem_post(&may_go_on);
    for (int i = 0; i < 1000 && counters().taken < before + 10; i++)
        burn(10);
    ASSERT_GE(counters().taken, before + 10);
    ASSERT_EQ(sigwalk_stop(), 0);
}

static atomic_bool is_over;

static void *start_and_stop(void *file)
{
    while (!atomic_load(&is_over)) {
        /* It began long ago, so that the first rotation is never far off. */
        sigwalk_start(CONFIG(.file = file, .options = "loop=100ms,since=1"));
        usleep(rand() % 2 ? 200 : 30000);
        sigwalk_stop();
    }
    return NULL;
}

TEST(writer, a_fork_during_a_rotation_or_a_stop_gives_a_sound_child)
{
    pthread_t thread = start_thread(start_and_stop, text_of("%s/part-%%n", scratch_dir()));
    int recorded = 0;
    for (int64_t end = clock_ns(CLOCK_MONOTONIC) + 1500 * MS;
         clock_ns(CLOCK_MONOTONIC) < end || recorded == 0;) {
        pid_t child = fork();
        if (child == 0) {
            alarm(20);
            int result = sigwalk_stop();
            /* Whatever state it was born in, it can record. */
            bool can_record =
                sigwalk_start(CONFIG(.file = "/dev/null")) == 0 && sigwalk_stop() == 0;
            _exit(!can_record ? 2 : result == 0 ? 0 : result == -ESRCH ? 1 : 3);
        }
        int status;
        ASSERT_EQ(waitpid(child, &status, 0), child);
        ASSERT_MSG(WIFEXITED(status) && WEXITSTATUS(status) <= 1, "status %#x", status);
        recorded += status == 0;
    }
    atomic_store(&is_over, true);
    pthread_join(thread, NULL);
}

TEST(writer, warns_of_back_offs_only_when_they_are_many)
{
    struct encoder *encoder = own_encoder_create("/dev/null");
    struct encoder_counters reported = {0};
    struct channel_counters now = {.taken = 2500, .backoffs = 1};
    ASSERT_TRUE(encode_counters(encoder, &now, &reported) == NULL);
    now.backoffs = 100;
    ASSERT_CONTAINS(encode_counters(encoder, &now, &reported), "backed off");
    encoder_destroy(encoder);
}
