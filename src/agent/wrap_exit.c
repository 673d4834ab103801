/* _exit and exec run no handlers, so the last samples must be written first. Each form of exec
 * needs its own wrapper, because libc's calls among them cannot be wrapped. */
#include "agent/agent.h"
#include "agent/exec_signals.h"
#include "agent/real.h"
#include "sampler/process_life.h"

#include <alloca.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

DECLARE_REAL(_exit)
DECLARE_REAL(execve)
DECLARE_REAL(execvpe)
DECLARE_REAL(fexecve)
DECLARE_REAL(daemon)

AGENT_EXPORT void _exit(int status)
{
    sampler_before_exit();
    real__exit()(status);
    __builtin_unreachable();
}

AGENT_EXPORT void _Exit(int status)
{
    _exit(status);
}

static int after_failure(int result)
{
    sampler_after_failed_exec();
    return result;
}

static struct saved_signals before_exec(void)
{
    struct saved_signals signals;
    sampler_before_exec();
    signals_before_exec(&signals);
    return signals;
}

static int after_exec(const struct saved_signals *signals, int result)
{
    signals_after_exec(signals);
    return after_failure(result);
}

AGENT_EXPORT int execve(const char *path, char *const arguments[], char *const environment[])
{
    struct saved_signals signals = before_exec();
    return after_exec(&signals, real_execve()(path, arguments, environment));
}

AGENT_EXPORT int execvpe(const char *file, char *const arguments[], char *const environment[])
{
    struct saved_signals signals = before_exec();
    return after_exec(&signals, real_execvpe()(file, arguments, environment));
}

AGENT_EXPORT int fexecve(int fd, char *const arguments[], char *const environment[])
{
    struct saved_signals signals = before_exec();
    return after_exec(&signals, real_fexecve()(fd, arguments, environment));
}

/* NOLINTNEXTLINE(readability-redundant-declaration): older C libraries have no such function. */
AGENT_EXPORT int execveat(int folder, const char *path, char *const arguments[],
                          char *const environment[], int flags);
int execveat(int folder, const char *path, char *const arguments[], char *const environment[],
             int flags)
{
    struct saved_signals signals = before_exec();
    return after_exec(&signals,
                      (int)syscall(SYS_execveat, folder, path, arguments, environment, flags));
}

/* The parent leaves by libc's own _exit. Only the child returns, with a recording of its own. */
AGENT_EXPORT int daemon(int keeps_folder, int keeps_descriptors)
{
    sampler_before_exec();
    return after_failure(real_daemon()(keeps_folder, keeps_descriptors));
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
