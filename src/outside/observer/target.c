#include "outside/observer/target.h"

#include "os/handler/kernel.h"
#include "outside/proc_files.h"
#include "outside/refusal.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXEC_PATIENCE_NS (2 * NS_PER_SECOND)

enum { STAT_PARENT = 4 };

static char *read_whole(struct sigwalk_process *process, const char *name, size_t *size)
{
    return proc_slurp(process_open_file(process, name, O_RDONLY), size);
}

static bool has_loaded_agent(struct sigwalk_process *process)
{
    char *maps = read_whole(process, "maps", NULL);
    bool has = maps && strstr(maps, AGENT_FILE_NAME);
    free(maps);
    return has;
}

static bool preloads_agent(struct sigwalk_process *process)
{
    size_t size = 0;
    char *environment = read_whole(process, "environ", &size);
    bool does = false;
    for (size_t at = 0; environment && at < size; at += strlen(environment + at) + 1)
        if (strncmp(environment + at, "LD_PRELOAD=", strlen("LD_PRELOAD=")) == 0)
            does = strstr(environment + at, AGENT_FILE_NAME);
    free(environment);
    return does;
}

/* Its loader may not have got as far as the agent, and a server may have overwritten its
 * environment since. */
static bool takes_agent(struct sigwalk_process *process)
{
    char interpreter[INTERPRETER_LINE_SIZE];
    int program = process_open_file(process, "exe", O_RDONLY);
    enum preload_obstacle obstacle = inspect_program(program, "", false, interpreter);
    close(program);
    return (obstacle == OBSTACLE_NONE || obstacle == OBSTACLE_OTHER_LIBC) &&
           (preloads_agent(process) || has_loaded_agent(process));
}

/* Returns as sigwalk_process_open() does, or -EALREADY if the agent samples it. */
static int open_once(struct observer *observer, int32_t pid)
{
    int error = sigwalk_process_open(pid, &observer->process);
    if (error || !observer->has_agents)
        return error;
    /* The recorded processes can read what we queue, and may be less privileged than this one. */
    if (takes_agent(observer->process) || process_auxiliary(observer->process, AT_SECURE))
        error = -EALREADY;
    if (!process_is_unchanged(observer->process, true))
        error = -EAGAIN;
    if (error)
        sigwalk_process_close(observer->process);
    return error;
}

bool target_open(struct observer *observer, int32_t pid, enum observer_reason reason)
{
    int error;
    uint64_t pause_ns = 100 * NS_PER_US;
    for (uint64_t waited_ns = 0; (error = open_once(observer, pid)); waited_ns += pause_ns) {
        bool may_change = error == -EAGAIN || (error == -EALREADY && reason == OBSERVE_AFTER_EXEC);
        if (!may_change || waited_ns > EXEC_PATIENCE_NS)
            break;
        sleep_for(pause_ns += pause_ns / 4);
    }
    char text[REFUSAL_SIZE];
    if (error && error != -EALREADY && error != -ESRCH)
        arena_report_problem(&observer->remote.client, explain_refusal(pid, error, text));
    return !error;
}

static uint64_t stat_number(const struct observer *observer, unsigned field)
{
    char *stat = proc_slurp(proc_open(observer->process->folder, "stat"), NULL);
    uint64_t number = strtoull(proc_stat_field(stat, field), NULL, 10);
    free(stat);
    return number;
}

bool target_is_new(const struct observer *observer)
{
    char *stat = proc_slurp(proc_open(observer->process->folder, "stat"), NULL);
    uint64_t age_ns = proc_age_ns(stat);
    free(stat);
    uint64_t since_ns = observer->options.since_ns + observer->options.delay_ns;
    return age_ns < read_clock(CLOCK_MONOTONIC) - since_ns + proc_tick_ns();
}

/* A server may have written a title over its arguments. Then its program's name goes first. */
static char *add_program_name(const char *path, const char *arguments, char *end)
{
    if (strchr(arguments, ' ') && !strchr(path, ' '))
        return stpncpy(end, base_name(path), strcspn(base_name(path), " ")) + 1;
    return end;
}

void target_describe(const struct observer *observer, struct channel_owner *owner)
{
    struct sigwalk_process *process = observer->process;
    memset(owner->text, 0, sizeof owner->text);
    owner->observer = getpid();
    owner->pid = process->pid;
    owner->parent_pid = (int32_t)stat_number(observer, STAT_PARENT);
    owner->has_other_pid_namespace = false;
    owner->finds_own_threads = true;

    size_t size = 0;
    char *arguments = read_whole(process, "cmdline", &size);
    (void)!readlinkat(process->thread_folder, "exe", owner->text, PATH_MAX - 1);
    char *end = owner->text + strlen(owner->text) + 1;
    if (arguments) {
        end = add_program_name(owner->text, arguments, end);
        while (size > 1 && !arguments[size - 1] && !arguments[size - 2])
            size--;
        size = least_of(size + (size && arguments[size - 1]),
                        sizeof owner->text - PATH_MAX - NAME_MAX - 2);
        end = mempcpy(end, arguments, size);
    }
    owner->text_size = (uint32_t)(end - owner->text);
    free(arguments);
}
