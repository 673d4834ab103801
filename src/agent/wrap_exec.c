/* Starting a program. An exec runs no handlers, so the last samples must be written first. Each
 * form needs its own wrapper, because libc's calls among them cannot be wrapped. */
#include "agent/agent.h"
#include "agent/child_plan.h"
#include "agent/exec_signals.h"
#include "agent/real.h"
#include "sampler/process_life.h"

#include <alloca.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

DECLARE_REAL(execve)
DECLARE_REAL(execvpe)
DECLARE_REAL(fexecve)
DECLARE_REAL(posix_spawn)
DECLARE_REAL(posix_spawnp)

enum start_form { EXECVE, EXECVPE, FEXECVE, EXECVEAT, SPAWN, SPAWNP };

/* The arguments of any of them. */
struct start {
    enum start_form form;
    int folder, flags;
    const char *path;
    char *const *arguments;
    pid_t *pid;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
};

static int call_real(const struct start *start, pid_t *child, char *const environment[])
{
    switch (start->form) {
    case EXECVE:
        return real_execve()(start->path, start->arguments, environment);
    case EXECVPE:
        return real_execvpe()(start->path, start->arguments, environment);
    case FEXECVE:
        return real_fexecve()(start->folder, start->arguments, environment);
    case EXECVEAT:
        return (int)syscall(SYS_execveat, start->folder, start->path, start->arguments, environment,
                            start->flags);
    default:
        return (start->form == SPAWN ? real_posix_spawn() : real_posix_spawnp())(
            child, start->path, start->actions, start->attributes, start->arguments, environment);
    }
}

/* `file` is the one that will run, or NULL if there seems to be none. */
static int start_file(const struct start *start, const char *file, char *const environment[])
{
    struct child_plan plan = child_plan_make(start->folder, file, environment);
    child_plan_edit(&plan, alloca(plan.room + 1));
    /* Shells try each folder of PATH in turn. */
    bool replaces_process = start->form < SPAWN && plan.obstacle != OBSTACLE_NO_FILE;
    if (replaces_process) {
        sampler_before_exec();
        child_plan_observe(&plan, 0);
    }
    pid_t child = 0;
    struct saved_signals signals;
    signals_before_exec(&signals);
    int result = call_real(start, start->pid ? start->pid : &child, plan.environment);
    signals_after_exec(&signals);
    if (replaces_process)
        sampler_after_failed_exec();
    if (result != 0)
        arena_withdraw(plan.announcement);
    else
        child_plan_observe(&plan, start->pid ? *start->pid : child);
    return result;
}

/* Apart, so that the other forms need no room for a path on the stack. */
__attribute__((noinline)) static int start_along_path(const struct start *start,
                                                      char *const environment[])
{
    char found[PATH_MAX];
    return start_file(start, search_path(start->path, found), environment);
}

AGENT_EXPORT int execve(const char *path, char *const arguments[], char *const environment[])
{
    struct start start = {.form = EXECVE, .folder = AT_FDCWD, .path = path, .arguments = arguments};
    return start_file(&start, path, environment);
}

AGENT_EXPORT int execvpe(const char *file, char *const arguments[], char *const environment[])
{
    struct start start = {
        .form = EXECVPE, .folder = AT_FDCWD, .path = file, .arguments = arguments};
    return start_along_path(&start, environment);
}

AGENT_EXPORT int fexecve(int fd, char *const arguments[], char *const environment[])
{
    struct start start = {.form = FEXECVE, .folder = fd, .arguments = arguments};
    return start_file(&start, "", environment);
}

/* NOLINTNEXTLINE(readability-redundant-declaration): older C libraries have no such function. */
AGENT_EXPORT int execveat(int folder, const char *path, char *const arguments[],
                          char *const environment[], int flags);
int execveat(int folder, const char *path, char *const arguments[], char *const environment[],
             int flags)
{
    struct start start = {
        .form = EXECVEAT, .folder = folder, .flags = flags, .path = path, .arguments = arguments};
    return start_file(&start, path, environment);
}

AGENT_EXPORT int posix_spawn(pid_t *pid, const char *path,
                             const posix_spawn_file_actions_t *actions,
                             const posix_spawnattr_t *attributes, char *const arguments[],
                             char *const environment[])
{
    struct start start = {SPAWN, AT_FDCWD, 0, path, arguments, pid, actions, attributes};
    return start_file(&start, path, environment);
}

AGENT_EXPORT int posix_spawnp(pid_t *pid, const char *file,
                              const posix_spawn_file_actions_t *actions,
                              const posix_spawnattr_t *attributes, char *const arguments[],
                              char *const environment[])
{
    struct start start = {SPAWNP, AT_FDCWD, 0, file, arguments, pid, actions, attributes};
    return start_along_path(&start, environment);
}

AGENT_EXPORT int execv(const char *path, char *const arguments[])
{
    return execve(path, arguments, environ);
}

AGENT_EXPORT int execvp(const char *file, char *const arguments[])
{
    return execvpe(file, arguments, environ);
}

static int exec_list(__typeof__(execve) *exec, const char *path, const char *first, va_list rest,
                     bool has_environment)
{
    size_t count = 0;
    va_list copy;
    va_copy(copy, rest);
    for (const char *argument = first; argument; argument = va_arg(copy, const char *))
        count++;
    va_end(copy);

    char **arguments = alloca((count + 1) * sizeof *arguments);
    arguments[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        arguments[i] = va_arg(rest, char *);
    return exec(path, arguments, has_environment ? va_arg(rest, char **) : environ);
}

#define WRAP_LIST_FORM(name, exec, has_environment)                                                \
    AGENT_EXPORT int name(const char *path, const char *first, ...)                                \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        int result = exec_list(exec, path, first, rest, has_environment);                          \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

WRAP_LIST_FORM(execl, execve, false)
WRAP_LIST_FORM(execle, execve, true)
WRAP_LIST_FORM(execlp, execvpe, false)
