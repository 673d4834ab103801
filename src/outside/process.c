#include "outside/process.h"

#include "cpu_outside.h"
#include "outside/proc_files.h"
#include "runtimes/hotspot/attach.h"

#include <sigwalk/cpython.h>
#include <sigwalk/go.h>
#include <sigwalk/v8.h>

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { STAT_START_CODE = 26 };

static bool has_memory(int thread_folder)
{
    char byte;
    return readlinkat(thread_folder, "exe", &byte, 1) > 0 || errno == EACCES;
}

static bool find_live_thread(struct sigwalk_process *process)
{
    if (has_memory(process->thread_folder))
        return true;
    DIR *threads = proc_list_threads(process->folder);
    bool is_found = false;
    for (int32_t tid; !is_found && (tid = proc_next_id(threads));) {
        close(process->thread_folder);
        process->thread_folder = proc_open(process->folder, "task/%d", tid);
        is_found = has_memory(process->thread_folder);
    }
    if (threads)
        closedir(threads);
    errno = ESRCH;
    return is_found;
}

int process_open_file(struct sigwalk_process *process, const char *name, int flags)
{
    return find_live_thread(process) ? openat(process->thread_folder, name, flags | O_CLOEXEC) : -1;
}

uint64_t process_auxiliary(const struct sigwalk_process *process, uint64_t type)
{
    Elf64_auxv_t entry;
    for (size_t at = 0; at + sizeof entry <= process->auxv_size; at += sizeof entry) {
        memcpy(&entry, process->auxv + at, sizeof entry);
        if (entry.a_type == type)
            return entry.a_un.a_val;
    }
    return 0;
}

bool process_is_unchanged(struct sigwalk_process *process, bool is_thorough)
{
    size_t size = 0;
    char *auxv =
        is_thorough ? proc_slurp(process_open_file(process, "auxv", O_RDONLY), &size) : NULL;
    bool differs = auxv && (size != process->auxv_size || memcmp(auxv, process->auxv, size) != 0);
    free(auxv);
    return !differs && pages_exist(&process->pages);
}

int32_t process_own_tid(const struct sigwalk_process *process, int32_t tid)
{
    if (!process->has_other_pid_namespace)
        return tid;
    char *status = proc_slurp(proc_open(process->folder, "task/%d/status", tid), NULL);
    int32_t own = (int32_t)proc_status_number(status, "NSpid");
    free(status);
    return own ? own : tid;
}

/* The kernel notes where a new program's code starts only once it has laid out all else. */
static bool has_finished_exec(struct sigwalk_process *process)
{
    char *stat = proc_slurp(process_open_file(process, "stat", O_RDONLY), NULL);
    bool has_finished = strtoull(proc_stat_field(stat, STAT_START_CODE), NULL, 10) != 0;
    free(stat);
    return has_finished;
}

static int open_parts(struct sigwalk_process *process)
{
    if ((process->folder = proc_open(AT_FDCWD, "/proc/%d", process->pid)) < 0)
        return errno == ENOENT ? -ESRCH : -errno;
    /* A vfork child's old memory outlives its exec. Equal vectors before and after the opening show
     * that this is the memory of the program that they describe. */
    process->auxv = proc_slurp(process_open_file(process, "auxv", O_RDONLY), &process->auxv_size);
    if ((process->pages.fd = process_open_file(process, "mem", O_RDONLY)) < 0)
        return errno == ENOENT ? -ESRCH : errno == EPERM ? -EACCES : -errno;
    if (!process->auxv || !has_finished_exec(process) || !process_is_unchanged(process, true))
        return -EAGAIN;
    if (process_auxiliary(process, AT_PHENT) != sizeof(Elf64_Phdr))
        return -ENOEXEC;
    process->has_other_pid_namespace = true;
    struct stat ours, its;
    if (stat("/proc/self/ns/pid", &ours) == 0 &&
        fstatat(process->thread_folder, "ns/pid", &its, 0) == 0)
        process->has_other_pid_namespace = ours.st_ino != its.st_ino;
    return 0;
}

int sigwalk_process_open(int32_t pid, struct sigwalk_process **result)
{
    if (!result)
        return -EINVAL;
    struct sigwalk_process *process = *result = calloc(1, sizeof *process);
    if (!process)
        return -ENOMEM;
    process->pid = pid;
    process->folder = process->thread_folder = process->pages.fd = -1;
    int error = open_parts(process);
    if (error) {
        sigwalk_process_close(process);
        *result = NULL;
        return error;
    }
    process_describe(process);
    sigwalk_cpython_attach();
    sigwalk_v8_attach();
    sigwalk_go_attach();
    hotspot_attach_to_others();
    return 0;
}

void sigwalk_process_close(struct sigwalk_process *process)
{
    if (!process)
        return;
    close(process->pages.fd);
    close(process->thread_folder);
    close(process->folder);
    maps_release(&process->maps);
    free(process->auxv);
    free(process);
}

void process_walk(struct sigwalk_process *process, const struct sigwalk_registers *registers,
                  const struct sigwalk_reader *stand_in, char *thread_name,
                  struct sigwalk_stack *stack)
{
    pages_forget(&process->pages);
    walk_in_process(&process->description, registers, stand_in, thread_name, stack);
}

int sigwalk_process_walk(struct sigwalk_process *process, const struct sigwalk_registers *registers,
                         struct sigwalk_stack *stack)
{
    if (!process || !walk_accepts(registers, stack))
        return -EINVAL;
    if (!process_is_unchanged(process, true))
        return -ESRCH;
    struct sigwalk_registers copy = {0};
    memcpy(&copy, registers, registers->size < sizeof copy ? registers->size : sizeof copy);
    copy.tid = process_own_tid(process, copy.tid ? copy.tid : process->pid);
    process_inspect(process);
    process_walk(process, &copy, NULL, NULL, stack);
    return 0;
}

struct sigwalk_registers registers_for_walk(const struct cpu_registers *registers)
{
    struct sigwalk_registers result = {
        .size = sizeof result, .pc = registers->pc, .known = registers->known};
    memcpy(result.value, registers->value, sizeof registers->value);
    return result;
}

int sigwalk_registers_from_tracee(int32_t tid, struct sigwalk_registers *registers)
{
    struct cpu_tracee tracee;
    if (!registers || registers->size < sizeof *registers)
        return -EINVAL;
    if (!cpu_read_tracee(tid, &tracee))
        return -ESRCH;
    size_t size = registers->size;
    *registers = registers_for_walk(&tracee.registers);
    registers->size = size;
    registers->tid = tid;
    registers->thread_pointer = tracee.thread_pointer;
    return 0;
}
