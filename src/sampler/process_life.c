/* Keeps the recording right across fork, exec, exit, and calls that need the host alone. */
#include "options/file_name.h"
#include "os/handler/kernel.h"
#include "os/system.h"
#include "sampler/control.h"
#include "sampler/last_thread.h"
#include "sampler/recording.h"
#include "sampler/sampler.h"
#include "threads/own_thread.h"
#include "threads/registry.h"
#include "threads/thread_scan.h"
#include "writer/descriptor.h"
#include "writer/lending.h"
#include "writer/output.h"
#include "writer/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int __cxa_atexit(void (*function)(void *), void *argument, void *library);

enum { CAPABILITY_VERSION_3 = 0x20080522 };

static uint32_t borrower;

/* What one forking thread has done for its child. It holds the control lock meanwhile. */
static _Atomic uintptr_t forker;
static bool has_stepped_aside;
static int inheritance;

/* Present in a host with LeakSanitizer, whose child would warn of the parent's writer. */
extern void __lsan_do_leak_check(void) __attribute__((weak, visibility("default")));

static int lend_job(void)
{
    return mailbox_send(borrower, 0, descriptor_get()) ? 0 : -EIO;
}

static int borrow_from_writer(void)
{
    uint64_t unused;
    int mailbox = mailbox_open(borrower = (uint32_t)random_number()), fd = -1;
    if (mailbox < 0)
        return -1;
    bool received =
        writer_run(lend_job, HOST_PATIENCE_NS) == 0 && mailbox_receive(mailbox, 0, &unused, &fd);
    close(mailbox);
    if (received && !descriptor_matches(fd))
        close(fd);
    return received && descriptor_matches(fd) ? fd : -1;
}

static bool can_open_capture(void)
{
    return !output_path() || faccessat(AT_FDCWD, output_path(), W_OK, AT_EACCESS) == 0;
}

static int duplicate_capture(void)
{
    int fd = can_open_capture() ? open_capture(output_path(), false) : -1;
    return fd >= 0 ? fd : borrow_from_writer();
}

static void before_fork(void)
{
    if (!sampler_is_running() || !descriptor_is_private())
        return;
    int saved_errno = errno;
    if (__lsan_do_leak_check && sampler_step_aside()) {
        has_stepped_aside = true;
        atomic_store(&forker, (uintptr_t)pthread_self());
    } else if (!can_open_capture()) {
        control_lock();
        has_stepped_aside = false;
        inheritance = borrow_from_writer();
        atomic_store(&forker, (uintptr_t)pthread_self());
    }
    errno = saved_errno;
}

static bool is_forker(void)
{
    return atomic_load(&forker) == (uintptr_t)pthread_self();
}

static void after_fork_in_parent(void)
{
    if (!is_forker())
        return;
    int saved_errno = errno;
    atomic_store(&forker, 0);
    if (has_stepped_aside) {
        sampler_step_back();
    } else {
        close(inheritance);
        control_unlock();
    }
    errno = saved_errno;
}

static void after_fork_in_child(void)
{
    int saved_errno = errno;
    writer_after_fork();
    if (is_forker()) {
        if (!has_stepped_aside)
            descriptor_lost(inheritance);
        control_unlock();
    }
    atomic_store(&forker, 0);
    last_thread_after_fork();
    own_thread_after_fork();
    control_after_fork();
    errno = saved_errno;
}

static void at_exit(void *unused)
{
    (void)unused;
    sampler_before_exit();
}

static void install_hooks(void)
{
    /* An allocator installs its own fork handlers at its first use. In the child they must run
     * before ours, which creates a thread. */
    void *volatile block = malloc(1);
    free(block);
    thread_scan_prepare();
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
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
    if (!sampler_is_running())
        return -ESRCH;
    int saved_errno = errno, result = writer_run(job, HOST_PATIENCE_NS);
    errno = saved_errno;
    return result;
}

void sampler_before_exit(void)
{
    if (run_for_host(recording_end) == 0)
        output_convert();
}

void sampler_before_exec(void)
{
    run_for_host(recording_suspend_for_exec);
}

void sampler_after_failed_exec(void)
{
    run_for_host(recording_resume_after_exec);
}

struct capabilities {
    uint32_t sets[6];
};

static struct capabilities capabilities_of(int32_t tid)
{
    struct capabilities capabilities = {0};
    int32_t request[] = {CAPABILITY_VERSION_3, tid};
    kernel_call(SYS_capget, (long)request, (long)capabilities.sets, 0, 0);
    return capabilities;
}

bool sampler_writer_has_other_rights(void)
{
    struct capabilities callers = capabilities_of(0), writers = capabilities_of(writer_thread_id());
    return memcmp(&callers, &writers, sizeof callers) != 0;
}

bool sampler_step_aside(void)
{
    if (!sampler_is_running() || writer_is_caller())
        return false;
    int saved_errno = errno;
    control_lock();
    /* A stalled writer could not be joined. */
    bool steps_aside = sampler_is_running() && writer_is_running() &&
                       writer_run(recording_flush, HOST_PATIENCE_NS) != -ETIMEDOUT;
    if (steps_aside) {
        bool was_private = descriptor_is_private();
        int fd = was_private ? duplicate_capture() : -1;
        writer_stop();
        registry_defer_arming(false);
        if (was_private)
            descriptor_lost(fd);
    } else {
        control_unlock();
    }
    errno = saved_errno;
    return steps_aside;
}

void sampler_step_back(void)
{
    int saved_errno = errno;
    /* After unshare(CLONE_NEWPID) no thread can be made; the queue is then drained at the end. */
    control_start_writer();
    control_unlock();
    errno = saved_errno;
}
