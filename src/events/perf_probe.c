#include "events/perf_probe.h"

#include "cpu_action.h"
#include "os/handler/kernel.h"
#include "os/perf_abi.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

/* Returns 0 if the signal is left pending, or else an errno. */
static long fault_with_trap_blocked(void)
{
    struct perf_attributes attributes = {.type = PERF_SOFTWARE,
                                         .size = sizeof attributes,
                                         .config = PERF_PAGE_FAULTS,
                                         .sample_period = 1,
                                         .flags = PERF_SIGTRAP | PERF_REMOVE_ON_EXEC |
                                                  PERF_EXCLUDE_KERNEL | PERF_EXCLUDE_HYPERVISOR};
    kernel_call(SYS_prctl, PR_SET_DUMPABLE, 0, 0, 0);
    cpu_change_action(SIGTRAP, &(struct kernel_action){0}, NULL);
    long fd = cpu_syscall(SYS_perf_event_open, (long)&attributes, 0, -1, -1, 0, 0);
    long page = cpu_syscall(SYS_mmap, 0, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (fd < 0 || page < 0)
        return fd < 0 ? -fd : -page;
    (void)*(const volatile char *)page;
    /* Some kernels raise it from an interrupt that is still on its way. */
    uint64_t pending = 0;
    for (int i = 0; i < 100; i++, sleep_for(NS_PER_MS)) {
        kernel_call(SYS_rt_sigpending, (long)&pending, sizeof pending, 0, 0);
        if (pending & signal_bit(SIGTRAP))
            return 0;
    }
    return ETIME;
}

int probe_blocked_perf_trap(void)
{
    int status = 0;
    uint64_t mask = change_signal_mask(SIG_SETMASK, UINT64_MAX);
    /* With no exit signal, the host's handlers and waits never learn of the child. */
    long child = cpu_syscall(SYS_clone, 0, 0, 0, 0, 0, 0);
    if (child == 0)
        kernel_call(SYS_exit_group, fault_with_trap_blocked(), 0, 0, 0);
    long result = child < 0 ? child : kernel_call(SYS_wait4, child, (long)&status, __WALL, 0);
    change_signal_mask(SIG_SETMASK, mask);
    if (result < 0)
        return (int)result;
    return WIFEXITED(status) ? -WEXITSTATUS(status) : -ENOTSUP;
}
