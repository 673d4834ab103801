#include "sampler/process_life.h"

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
    thread_scan_prepare(&sampler.scan);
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
    int saved_errno = errno, result = writer_run(&sampler.writer, job, HOST_PATIENCE_NS);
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
    run_for_host(recording_suspend_for_exec);
}

void sampler_after_failed_exec(void)
{
    run_for_host(recording_resume_after_exec);
}
