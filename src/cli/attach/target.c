#include "cli/attach/target.h"

#include "cli/command.h"
#include "os/handler/kernel.h"
#include "os/program.h"
#include "outside/proc_files.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { POLL_US = 50000, EXEC_POLLS = 10, START_POLLS = 300 };

/* A file under /proc/PID with its NULs as spaces; empty, with errno set, if it cannot be read. */
static char *read_proc(pid_t pid, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    char *text;
    gsize size;
    if (!g_file_get_contents(path, &text, &size, NULL))
        return g_strdup("");
    for (gsize i = 0; i < size; i++)
        text[i] = text[i] ? text[i] : ' ';
    return text;
}

/* The values of a line of /proc/PID/status; one empty string if there is no such line. */
static char **status_values(pid_t pid, const char *key)
{
    g_autofree char *status = read_proc(pid, "status");
    g_autofree char *label = g_strdup_printf("\n%s:\t", key);
    char *line = strstr(status, label);
    if (!line)
        return g_strsplit("\t", "\t", 1);
    line += strlen(label);
    line[strcspn(line, "\n")] = '\0';
    return g_strsplit(line, "\t", 0);
}

/* An index past the end means the last value. */
static uint64_t status_number(pid_t pid, const char *key, guint index, guint base)
{
    g_auto(GStrv) values = status_values(pid, key);
    return g_ascii_strtoull(values[MIN(index, g_strv_length(values) - 1)], NULL, base);
}

static bool state_is_among(pid_t pid, const char *letters)
{
    g_auto(GStrv) state = status_values(pid, "State");
    return strchr(letters, state[0][0]);
}

bool target_is_alive(const struct target *target)
{
    return !state_is_among(target->pid, "\tZX");
}

static bool maps_library(pid_t pid, const char *name)
{
    g_autofree char *maps = read_proc(pid, "maps");
    return strstr(maps, name);
}

/* A shell may not have run the launcher yet, and the launcher loads the VM later still. */
static bool wait_for_libjvm(const struct target *target)
{
    for (int polls = 0; !maps_library(target->pid, "/libjvm.so"); polls++) {
        bool launching = maps_library(target->pid, "/libjli.so");
        if (polls >= (launching ? START_POLLS : EXEC_POLLS) || !target_is_alive(target))
            return false;
        g_usleep(POLL_US);
    }
    return true;
}

static bool is_young(pid_t pid)
{
    g_autofree char *stat = read_proc(pid, "stat");
    return proc_age_ns(stat) < EXEC_POLLS * POLL_US * NS_PER_US;
}

/* A shell's child, or a script, may be about to run the launcher. */
static bool may_soon_exec(pid_t pid)
{
    static const char *const launchers[] = {"sh",   "bash",    "dash",  "zsh",    "env",
                                            "sudo", "setpriv", "nohup", "setsid", NULL};
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", pid),
                    *program = g_file_read_link(link, NULL);
    return program && g_strv_contains(launchers, base_name(program)) && is_young(pid);
}

bool is_or_becomes_jvm(pid_t pid)
{
    while (may_soon_exec(pid))
        g_usleep(POLL_US / 10);
    g_autofree char *name = read_proc(pid, "comm");
    return maps_library(pid, "/libjvm.so") || maps_library(pid, "/libjli.so") ||
           (strcmp(name, "java\n") == 0 && is_young(pid));
}

bool target_open(struct target *target, pid_t pid)
{
    *target = (struct target){.pid = pid,
                              .uid = (uid_t)status_number(pid, "Uid", 1, 10),
                              .gid = (gid_t)status_number(pid, "Gid", 1, 10)};
    pid_t process = (pid_t)status_number(pid, "Tgid", 0, 10);
    pid_t own_pid = (pid_t)status_number(pid, "NSpid", G_MAXUINT, 10);
    target->own_pid = own_pid ? own_pid : pid;
    g_autofree char *root = g_strdup_printf("/proc/%d/root", pid);

    if (!target_is_alive(target))
        complain("there is no running process %d", pid);
    else if (process != pid)
        complain("%d is a thread of process %d; attach to that", pid, process);
    else if (geteuid() != 0 && (geteuid() != target->uid || getegid() != target->gid))
        complain("process %d runs as user %u and group %u; attach as those, or as root", pid,
                 target->uid, target->gid);
    else if ((target->root = open(root, O_PATH | O_CLOEXEC)) < 0 ||
             (target->tmp = openat(target->root, "tmp", O_PATH | O_DIRECTORY | O_CLOEXEC)) < 0)
        complain("cannot attach to process %d: %s/tmp: %s", pid, root, strerror(errno));
    else if (!wait_for_libjvm(target))
        complain("process %d is not a JVM; to trace another program, start it under sigwalk", pid);
    else if (maps_library(pid, "/libj9vm"))
        complain("process %d runs OpenJ9, and only HotSpot can be attached to", pid);
    else if (state_is_among(pid, "Tt"))
        complain("process %d is stopped, so it cannot answer", pid);
    else
        return true;
    return false;
}

/* The JVM's own counters, as jstat reads them, unless they are switched off. */
static GBytes *read_counters(const struct target *target)
{
    g_autofree char *maps = read_proc(target->pid, "maps");
    char *folder = strstr(maps, "/hsperfdata_");
    if (!folder)
        return g_bytes_new("", 0);
    folder[strcspn(folder, "\n")] = '\0';
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d%s", target->tmp, folder);
    char *bytes = NULL;
    gsize size = 0;
    act_as_target(target);
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        g_file_get_contents(path, &bytes, &size, NULL);
    act_as_self();
    return g_bytes_new_take(bytes, size);
}

/* The first 8 bytes of a counter's value, or 0. The value's offset from the start of its entry
 * comes just before the name. */
static uint64_t counter_value(const struct target *target, const char *name)
{
    enum { NAME_OFFSET = 20 };
    g_autoptr(GBytes) counters = read_counters(target);
    gsize size;
    const char *bytes = g_bytes_get_data(counters, &size);
    const char *found = size ? memmem(bytes, size, name, strlen(name) + 1) : NULL;
    uint32_t offset;
    uint64_t value = 0;
    if (!found || found - bytes < NAME_OFFSET)
        return 0;
    memcpy(&offset, found - sizeof offset, sizeof offset);
    size_t at = (size_t)(found - bytes) - NAME_OFFSET + offset;
    if (at + sizeof value <= size)
        memcpy(&value, bytes + at, sizeof value);
    return value;
}

static bool has_thread(pid_t pid, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) tasks = g_dir_open(path, 0, NULL);
    for (const char *tid; tasks && (tid = g_dir_read_name(tasks));) {
        g_autofree char *file = g_strdup_printf("task/%s/comm", tid);
        g_autofree char *comm = read_proc(pid, file);
        if (g_str_has_prefix(comm, name))
            return true;
    }
    return false;
}

static bool has_flag(pid_t pid, const char *flag)
{
    g_autofree char *arguments = read_proc(pid, "cmdline");
    g_autofree char *environment = read_proc(pid, "environ");
    return strstr(arguments, flag) || strstr(environment, flag);
}

bool target_forbids_attach(const struct target *target)
{
    char supported = (char)counter_value(target, "sun.rt.jvmCapabilities");
    return supported ? supported == '0' : has_flag(target->pid, "+DisableAttachMechanism");
}

/* A host with a SIGQUIT handler of its own may have loaded libjvm.so and made no VM. */
bool target_takes_signal(const struct target *target)
{
    return status_number(target->pid, "SigCgt", 0, 16) >> (SIGQUIT - 1) & 1 &&
           (has_thread(target->pid, "Signal Dispatch") ||
            counter_value(target, "sun.rt.vmInitDoneTime") != 0);
}

void act_as_target(const struct target *target)
{
    if (geteuid() == 0 && (setegid(target->gid) != 0 || seteuid(target->uid) != 0)) {
        complain("cannot act as user %u, who runs the JVM: %s", target->uid, strerror(errno));
        exit(EXIT_FAILURE);
    }
}

void act_as_self(void)
{
    int saved = errno;
    if (seteuid(getuid()) != 0 || setegid(getgid()) != 0)
        abort();
    errno = saved;
}
