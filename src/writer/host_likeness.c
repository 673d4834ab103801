#include "writer/host_likeness.h"

#include "os/handler/kernel.h"
#include "os/system.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CAPABILITY_VERSION_3 = 0x20080522, CAPABILITY_WORDS = 6 };

struct capabilities {
    uint32_t words[CAPABILITY_WORDS];
};

void leave_real_time_scheduling(void)
{
    long policy = kernel_call(SYS_sched_getscheduler, 0, 0, 0, 0);
    if (policy == SCHED_FIFO || policy == SCHED_RR)
        kernel_call(SYS_sched_setscheduler, 0, SCHED_OTHER, (long)&(struct sched_param){0}, 0);
}

static bool read_capabilities(int32_t tid, struct capabilities *capabilities)
{
    *capabilities = (struct capabilities){0};
    return kernel_call(SYS_capget, (long)(int32_t[]){CAPABILITY_VERSION_3, tid},
                       (long)capabilities->words, 0, 0) == 0;
}

bool follow_host_capabilities(void)
{
    struct capabilities own, hosts;
    if (!read_capabilities(0, &own) || !read_capabilities(getpid(), &hosts))
        return false;
    uint32_t left = 0, dropped = 0;
    for (size_t i = 0; i < CAPABILITY_WORDS; i++) {
        dropped |= own.words[i] & ~hosts.words[i];
        left |= own.words[i] &= hosts.words[i];
    }
    if (dropped)
        kernel_call(SYS_capset, (long)(int32_t[]){CAPABILITY_VERSION_3, 0}, (long)own.words, 0, 0);
    return left;
}

bool capabilities_differ_from(int32_t tid)
{
    struct capabilities own, others;
    read_capabilities(0, &own);
    read_capabilities(tid, &others);
    return memcmp(&own, &others, sizeof own) != 0;
}

void end_as_main_thread_did(void)
{
    /* The last field is the main thread's wait status. */
    char text[1024];
    const char *last =
        read_small_file("/proc/self/stat", text, sizeof text) > 0 ? strrchr(text, ' ') : NULL;
    int status = last ? (int)strtol(last, NULL, 10) : 0;
    if (WIFSIGNALED(status)) {
        uint64_t default_action[4] = {0};
        kernel_call(SYS_rt_sigaction, WTERMSIG(status), (long)default_action, 0, sizeof(uint64_t));
        change_signal_mask(SIG_UNBLOCK, signal_bit(WTERMSIG(status)));
        kernel_call(SYS_tkill, current_tid(), WTERMSIG(status), 0, 0);
    }
    if (status != 0)
        kernel_call(SYS_exit_group, WEXITSTATUS(status), 0, 0, 0);
}
