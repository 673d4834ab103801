#include "writer/writer.h"

#include "events/handler/events.h"
#include "os/handler/kernel.h"
#include "os/own_signal.h"
#include "os/system.h"
#include "writer/descriptor.h"

#include <errno.h>
#include <pthread.h>
#include <sys/prctl.h>

enum desk_state {
    DESK_FREE,
    DESK_TAKEN,     /* by a caller, or by whoever is starting or ending the writer */
    DESK_POSTED,    /* a job waits for the writer, or is being done */
    DESK_DONE,      /* the result waits for the caller */
    DESK_ABANDONED, /* the caller gave up; the writer frees the desk */
};

static atomic_uint desk;
static int (*posted_job)(void);
static int job_result;

static struct writer_duties duties;
static pthread_t thread;
static atomic_uint writer_tid; /* 0 when there is no writer */
static bool must_end;

static void set_desk(enum desk_state state)
{
    atomic_store(&desk, state);
    wake_waiters(&desk);
}

static bool change_desk(unsigned from, enum desk_state to)
{
    return atomic_compare_exchange_strong(&desk, &from, to);
}

static bool take_desk(uint64_t deadline_ns)
{
    while (!change_desk(DESK_FREE, DESK_TAKEN)) {
        unsigned state = atomic_load(&desk);
        if (read_clock(CLOCK_MONOTONIC) >= deadline_ns)
            return false;
        if (state != DESK_FREE)
            wait_on(&desk, state, deadline_ns);
    }
    return true;
}

static void do_posted_job(void)
{
    unsigned state = atomic_load(&desk);
    if (state != DESK_POSTED && state != DESK_ABANDONED)
        return;
    job_result = posted_job();
    if (change_desk(DESK_POSTED, DESK_DONE))
        wake_waiters(&desk);
    else
        set_desk(DESK_FREE);
}

static void forget_writer(void)
{
    if (descriptor_is_private())
        descriptor_lost(-1);
    atomic_store(&writer_tid, 0);
}

/* The desk must be held to end, or a job could be posted that nobody does. */
static void end_unasked(void)
{
    while (!change_desk(DESK_FREE, DESK_TAKEN)) {
        do_posted_job();
        if (must_end)
            return;
        sleep_for(NS_PER_MS);
    }
    pthread_detach(pthread_self());
    forget_writer();
    set_desk(DESK_FREE);
}

void *writer_main(void *unused)
{
    prctl(PR_SET_NAME, "sigwalk");
    descriptor_isolate(duties.wants_private_descriptors);
    atomic_store(&writer_tid, (unsigned)current_tid());
    wake_waiters(&writer_tid);
    for (;;) {
        atomic_store(&sampling.writer_alarm, 0);
        do_posted_job();
        if (must_end)
            return unused;
        uint64_t deadline_ns = duties.tick();
        if (deadline_ns == 0) {
            end_unasked();
            return unused;
        }
        wait_on(&sampling.writer_alarm, 0, deadline_ns);
    }
}

int writer_start(struct writer_duties new_duties)
{
    take_desk(FOREVER);
    duties = new_duties;
    must_end = false;
    uint64_t mask = block_signals();
    int error = pthread_create(&thread, NULL, writer_main, NULL);
    while (error == 0 && !writer_is_running())
        wait_on(&writer_tid, 0, FOREVER);
    if (error == 0)
        descriptor_close_original();
    else
        descriptor_move_aside();
    set_desk(DESK_FREE);
    change_signal_mask(SIG_SETMASK, mask);
    return -error;
}

/* With the desk taken. */
static bool post_and_wait(int (*job)(void), uint64_t deadline_ns)
{
    posted_job = job;
    atomic_store(&desk, DESK_POSTED);
    wake_writer();
    while (atomic_load(&desk) == DESK_POSTED) {
        if (read_clock(CLOCK_MONOTONIC) >= deadline_ns && change_desk(DESK_POSTED, DESK_ABANDONED))
            return false;
        wait_on(&desk, DESK_POSTED, deadline_ns);
    }
    return true;
}

static int end_job(void)
{
    must_end = true;
    return 0;
}

void writer_stop(void)
{
    take_desk(FOREVER);
    unsigned tid = atomic_load(&writer_tid);
    if (tid) {
        post_and_wait(end_job, FOREVER);
        pthread_join(thread, NULL);
        forget_writer();
        /* A join returns a little before the kernel takes the thread out of its group. */
        for (int i = 0; i < 10000 && thread_exists((int32_t)tid); i++)
            sleep_for(10000);
    }
    set_desk(DESK_FREE);
}

int32_t writer_thread_id(void)
{
    return (int32_t)atomic_load(&writer_tid);
}

bool writer_is_running(void)
{
    return atomic_load(&writer_tid) != 0;
}

bool writer_is_caller(void)
{
    return atomic_load(&writer_tid) == (unsigned)current_tid();
}

int writer_run(int (*job)(void), uint64_t timeout_ns)
{
    if (writer_is_caller())
        return -EDEADLK;
    uint64_t deadline_ns = read_clock(CLOCK_MONOTONIC) + timeout_ns;
    if (!take_desk(deadline_ns))
        return -ETIMEDOUT;
    if (!writer_is_running())
        job_result = job();
    else if (!post_and_wait(job, deadline_ns))
        return -ETIMEDOUT;
    int result = job_result;
    set_desk(DESK_FREE);
    return result;
}

void writer_after_fork(void)
{
    atomic_store(&desk, DESK_FREE);
    forget_writer();
}
