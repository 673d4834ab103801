#include "outside/refusal.h"

#include "outside/proc_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int64_t status_number(int32_t pid, const char *name)
{
    char *status = proc_slurp(proc_open(AT_FDCWD, "/proc/%d/status", pid), NULL);
    int64_t number = proc_status_number(status, name);
    free(status);
    return number;
}

int32_t find_tracer(int32_t pid)
{
    return (int32_t)status_number(pid, "TracerPid");
}

static long yama_scope(void)
{
    char *text = proc_slurp(proc_open(AT_FDCWD, "/proc/sys/kernel/yama/ptrace_scope"), NULL);
    long scope = text ? strtol(text, NULL, 10) : 0;
    free(text);
    return scope;
}

static void explain_tracer(int32_t pid, int32_t tracer, char text[REFUSAL_SIZE])
{
    char *name = proc_slurp(proc_open(AT_FDCWD, "/proc/%d/comm", tracer), NULL);
    snprintf(text, REFUSAL_SIZE, "process %d is already traced by %.*s (%d): detach that first",
             pid, name ? (int)strcspn(name, "\n") : 0, name ? name : "", tracer);
    free(name);
}

static void explain_denial(int32_t pid, char text[REFUSAL_SIZE])
{
    char path[64];
    struct stat memory = {0};
    snprintf(path, sizeof path, "/proc/%d/mem", pid);
    stat(path, &memory);
    int64_t user = status_number(pid, "Uid");
    long scope = yama_scope();
    if (geteuid() != 0 && user != geteuid())
        snprintf(text, REFUSAL_SIZE,
                 "process %d belongs to user %lld: run sigwalk as that user, or as root", pid,
                 (long long)user);
    else if (scope == 3)
        snprintf(text, REFUSAL_SIZE,
                 "Yama forbids all tracing until the next boot (kernel.yama.ptrace_scope is 3): "
                 "start a dynamically linked program under `sigwalk record --` instead");
    else if (geteuid() != 0 && memory.st_uid != geteuid())
        snprintf(text, REFUSAL_SIZE,
                 "process %d is not dumpable, as after a change of user: run sigwalk as root", pid);
    else if (geteuid() != 0 && scope > 0)
        snprintf(
            text, REFUSAL_SIZE,
            "Yama forbids tracing process %d (kernel.yama.ptrace_scope is %ld): run sigwalk as "
            "root, or run `sysctl kernel.yama.ptrace_scope=0`",
            pid, scope);
    else
        snprintf(text, REFUSAL_SIZE,
                 "the kernel forbids tracing process %d: that needs CAP_SYS_PTRACE, and in a "
                 "container a seccomp policy that allows ptrace",
                 pid);
}

const char *explain_refusal(int32_t pid, int error, char text[REFUSAL_SIZE])
{
    enum { STAT_FLAGS = 9, KERNEL_THREAD = 0x200000 };
    char *stat = proc_slurp(proc_open(AT_FDCWD, "/proc/%d/stat", pid), NULL);
    int32_t tracer = find_tracer(pid);
    if (strtoull(proc_stat_field(stat, STAT_FLAGS), NULL, 10) & KERNEL_THREAD)
        snprintf(text, REFUSAL_SIZE, "%d is a kernel thread, with no program to sample: use perf",
                 pid);
    else if (error == -ESRCH)
        snprintf(text, REFUSAL_SIZE, "there is no running process %d: `ps -e` lists them", pid);
    else if (error == -ENOEXEC)
        snprintf(text, REFUSAL_SIZE,
                 "process %d is a 32-bit program, and sigwalk walks only 64-bit ones: use a 64-bit "
                 "build of it",
                 pid);
    else if (error != -EACCES)
        snprintf(text, REFUSAL_SIZE, "cannot read process %d: %s", pid, strerror(-error));
    else if (tracer)
        explain_tracer(pid, tracer, text);
    else
        explain_denial(pid, text);
    free(stat);
    return text;
}
