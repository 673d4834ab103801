#include "writer/writer.h"

#include "os/handler/kernel.h"
#include "os/own_signal.h"
#include "os/system.h"
#include "threads/handler/sole_thread.h"
#include "writer/host_likeness.h"

#include <errno.h>
#include <sys/prctl.h>

enum job_state {
    JOB_FREE,
    JOB_RESERVED, /* by a caller, or by whoever is starting or ending the writer */
    JOB_POSTED,   /* it waits for the writer */
    JOB_RUNNING,
    JOB_DONE,      /* the result waits for the caller */
    JOB_ABANDONED, /* the caller gave up while it ran; the writer frees the slot */
};

static void free_job_slot(struct writer *writer)
{
    atomic_store(&writer->job_state, JOB_FREE);
    wake_waiters(&writer->job_state);
}

static bool change_state(struct writer *writer, unsigned from, enum job_state to)
{
    return atomic_compare_exchange_strong(&writer->job_state, &from, to);
}

static bool reserve_job_slot(struct writer *writer, uint64_t deadline_ns)
{
    while (!change_state(writer, JOB_FREE, JOB_RESERVED)) {
        unsigned state = atomic_load(&writer->job_state);
        if (read_clock(CLOCK_MONOTONIC) >= deadline_ns)
            return false;
        if (state != JOB_FREE)
            wait_on(&writer->job_state, state, deadline_ns);
    }
    return true;
}

static void do_posted_job(struct writer *writer)
{
    if (!change_state(writer, JOB_POSTED, JOB_RUNNING))
        return;
    writer->must_end = !writer->job;
    if (writer->job)
        writer->job_result = writer->job();
    if (change_state(writer, JOB_RUNNING, JOB_DONE))
        wake_waiters(&writer->job_state);
    else
        free_job_slot(writer);
}

static void forget_thread(struct writer *writer)
{
    struct descriptor *descriptor = writer->duties.descriptor;
    if (descriptor && descriptor_is_private(descriptor))
        descriptor_lost(descriptor, -1);
    atomic_store(&writer->tid, 0);
}

/* The job slot must be held to end, or a job could be posted that nobody does. */
static void end_by_itself(struct writer *writer)
{
    while (!change_state(writer, JOB_FREE, JOB_RESERVED)) {
        do_posted_job(writer);
        if (writer->must_end)
            return;
        sleep_for(NS_PER_MS);
    }
    pthread_detach(pthread_self());
    forget_thread(writer);
    free_job_slot(writer);
}

static void serve(struct writer *writer)
{
    const struct writer_duties *duties = &writer->duties;
    for (;;) {
        atomic_store(&duties->channel->alarm, 0);
        do_posted_job(writer);
        if (writer->must_end)
            return;
        if (!duties->channel->link)
            walk_load_debug_frames();
        uint64_t deadline_ns = duties->tick();
        if (deadline_ns == 0) {
            end_by_itself(writer);
            return;
        }
        wait_on(&duties->channel->alarm, 0, deadline_ns);
    }
}

void *writer_main(void *argument)
{
    struct writer *writer = argument;
    const struct writer_duties *duties = &writer->duties;
    prctl(PR_SET_NAME, "sigwalk");
    leave_real_time_scheduling();
    descriptor_isolate(duties->descriptor, duties->wants_private_descriptors);
    sole_thread_discount_writer(true);
    atomic_store(&writer->tid, (unsigned)current_tid());
    wake_waiters(&writer->tid);
    serve(writer);
    sole_thread_discount_writer(false);
    return NULL;
}

/* The default stack follows `ulimit -s`, which may be tiny. */
static int create_thread(struct writer *writer)
{
    enum { LEAST_STACK_SIZE = 1 << 20 };
    pthread_attr_t attributes;
    size_t size = 0;
    pthread_attr_init(&attributes);
    pthread_attr_getstacksize(&attributes, &size);
    pthread_attr_setstacksize(&attributes, most_of(size, LEAST_STACK_SIZE));
    int error = pthread_create(&writer->thread, &attributes, writer_main, writer);
    pthread_attr_destroy(&attributes);
    return error;
}

int writer_start(struct writer *writer, struct writer_duties duties)
{
    reserve_job_slot(writer, FOREVER);
    writer->duties = duties;
    writer->must_end = false;
    uint64_t mask = block_signals();
    int error = create_thread(writer);
    while (error == 0 && !writer_is_running(writer))
        wait_on(&writer->tid, 0, FOREVER);
    if (error == 0)
        descriptor_close_original(duties.descriptor);
    else
        descriptor_move_aside(duties.descriptor);
    free_job_slot(writer);
    change_signal_mask(SIG_SETMASK, mask);
    return -error;
}

/* With the job slot reserved. */
static bool post_and_wait(struct writer *writer, int (*job)(void), uint64_t deadline_ns)
{
    writer->job = job;
    atomic_store(&writer->job_state, JOB_POSTED);
    channel_wake_writer(writer->duties.channel);
    for (unsigned state; (state = atomic_load(&writer->job_state)) != JOB_DONE;) {
        if (read_clock(CLOCK_MONOTONIC) < deadline_ns) {
            wait_on(&writer->job_state, state, deadline_ns);
        } else if (change_state(writer, JOB_POSTED, JOB_RESERVED)) {
            /* A job that has not begun is taken back: later, it would be out of place. */
            free_job_slot(writer);
            return false;
        } else if (change_state(writer, JOB_RUNNING, JOB_ABANDONED)) {
            return false;
        }
    }
    return true;
}

void writer_stop(struct writer *writer)
{
    reserve_job_slot(writer, FOREVER);
    unsigned tid = atomic_load(&writer->tid);
    if (tid) {
        post_and_wait(writer, NULL, FOREVER);
        pthread_join(writer->thread, NULL);
        forget_thread(writer);
        /* A join returns a little before the kernel takes the thread out of its group. */
        for (int i = 0; i < 10000 && thread_exists((int32_t)tid); i++)
            sleep_for(10000);
    }
    free_job_slot(writer);
}

bool writer_is_running(struct writer *writer)
{
    return atomic_load(&writer->tid) != 0;
}

bool writer_is_caller(struct writer *writer)
{
    return atomic_load(&writer->tid) == (unsigned)current_tid();
}

int writer_run(struct writer *writer, int (*job)(void), uint64_t timeout_ns)
{
    if (writer_is_caller(writer))
        return -EDEADLK;
    uint64_t deadline_ns = read_clock(CLOCK_MONOTONIC) + timeout_ns;
    if (!reserve_job_slot(writer, deadline_ns))
        return -ETIMEDOUT;
    if (!writer_is_running(writer))
        writer->job_result = job();
    else if (!post_and_wait(writer, job, deadline_ns))
        return -ETIMEDOUT;
    int result = writer->job_result;
    free_job_slot(writer);
    return result;
}

void writer_after_fork(struct writer *writer)
{
    atomic_store(&writer->job_state, JOB_FREE);
    sole_thread_discount_writer(false);
    forget_thread(writer);
}
