/* Forbids what a sample needs, or watches a child's signals. */
#include "scenario.h"

#include <link.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>

enum { LACKING = 77, SET_USER_DISPATCH = 59 };

/* Reads no clock, and makes no system call. */
static FRAME void count_up(void)
{
    for (volatile long i = 0; i < 200000000; i++)
        continue;
}

static FRAME void afterwards(void)
{
    count_up();
}

static void *count_in_thread(void *unused)
{
    afterwards();
    return unused;
}

SCENARIO(forbids_the_time_stamp_counter)
{
    if (prctl(PR_SET_TSC, PR_TSC_SIGSEGV) != 0)
        exit(LACKING);
    in_thread(count_in_thread);
}

static int find_libc(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size;
    uintptr_t *range = data;
    for (int i = 0; strstr(module->dlpi_name, "libc.so") && i < module->dlpi_phnum; i++) {
        if (module->dlpi_phdr[i].p_type == PT_LOAD && (module->dlpi_phdr[i].p_flags & PF_X)) {
            range[0] = module->dlpi_addr + module->dlpi_phdr[i].p_vaddr;
            range[1] = module->dlpi_phdr[i].p_memsz;
        }
    }
    return 0;
}

SCENARIO(traps_its_system_calls)
{
    static volatile char selector;
    uintptr_t libc[2] = {0};
    dl_iterate_phdr(find_libc, libc);
    if (prctl(SET_USER_DISPATCH, 1, libc[0], libc[1], &selector) != 0)
        exit(LACKING);
    selector = 1;
    count_up();
    selector = 0;
    CHECK_OK(prctl(SET_USER_DISPATCH, 0, 0, 0, 0));
    afterwards();
}

SCENARIO(work)
{
    burn(40);
}

SCENARIO(debugs_its_child)
{
    pid_t child = fork();
    if (child == 0) {
        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0)
            _exit(LACKING);
        work();
        execl("/proc/self/exe", "confined", "work", (char *)NULL);
        _exit(2);
    }
    int status, stops = 0;
    for (; status = status_of(child), WIFSTOPPED(status); stops++)
        ptrace(PTRACE_CONT, child, NULL, NULL);
    if (WEXITSTATUS(status) == LACKING)
        exit(LACKING);
    CHECK(status == 0 && stops == 1, "it stopped %d times, and ended with %#x", stops, status);
    afterwards();
}

/* Runs $COMMAND where blocking a signal does nothing, which is how an old kernel treats the
 * SIGTRAP of a perf event. */
SCENARIO(forces_blocked_signals)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rt_sigprocmask, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    CHECK_OK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    CHECK_OK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, filter}));
    execlp("sh", "sh", "-c", getenv("COMMAND"), (char *)NULL);
    exit(2);
}
