#include "sampler/process_life.h"

#include "os/handler/kernel.h"
#include "os/own_signal.h"
#include "sampler/control.h"
#include "sampler/fork.h"
#include "sampler/recording.h"
#include "sampler/state.h"

#include <errno.h>
#include <stdlib.h>

int __cxa_atexit(void (*function)(void *), void *argument, void *library);

static void at_exit(void *unused)
{
    (void)unused;
    sampler_before_exit();
}

static void install_hooks(void)
{
    sampler_init();
    sampler.scan.libc_thread_count = find_libc_thread_count();
    follow_forks();
    /* Tied to no library, it runs after all their destructors if it was installed first. */
    __cxa_atexit(at_exit, NULL, NULL);
    at_quick_exit(sampler_before_exit);
}

void watch_process(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_hooks);
}

static int run_for_host(int (*job)(void))
{
    if (!control_is_running())
        return -ESRCH;
    /* A handler that called _exit meanwhile would wait for the job that it had interrupted. */
    uint64_t mask = block_signals();
    int saved_errno = errno, result = writer_run(&sampler.writer, job, HOST_PATIENCE_NS);
    change_signal_mask(SIG_SETMASK, mask);
    errno = saved_errno;
    return result;
}

void sampler_before_exit(void)
{
    if (run_for_host(recording_end) == 0)
        output_convert(&sampler.output);
}

void sampler_before_exec(void)
{
    if (!control_is_running())
        return;
    atomic_fetch_add(&sampler.recording.execs, 1);
    run_for_host(recording_suspend_for_exec);
}

void sampler_after_failed_exec(void)
{
    /* The child of daemon() has a new recording, which was never suspended. */
    if (!control_is_running() || atomic_load(&sampler.recording.execs) == 0)
        return;
    atomic_fetch_sub(&sampler.recording.execs, 1);
    run_for_host(recording_resume_after_exec);
}
