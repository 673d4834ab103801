#include "cli/launch.h"

#include "cli/program.h"
#include "cli/supervise.h"
#include "events/source.h"
#include "options/file_name.h"
#include "os/handler/kernel.h"

#include <errno.h>
#include <glib.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

char *installed_path(const char *from_bin)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self ? self : "/usr/bin/sigwalk");
    return g_canonicalize_filename(from_bin, folder);
}

char *find_agent(void)
{
    char *agent = installed_path("../lib/libsigwalk-agent.so");
    if (access(agent, R_OK) != 0)
        complain("cannot read the agent, %s: %s", agent, g_strerror(errno));
    else if (strchr(agent, ':'))
        complain("the loader cannot preload from a path with a colon: %s", agent);
    else
        return agent;
    g_free(agent);
    return NULL;
}

static bool names_one_capture(const struct options *options)
{
    return !pattern_has(options->file, "ptn") && !options_report_format(options) &&
           !options->loop_ns;
}

char *capture_path(const struct options *options)
{
    char path[PATH_MAX] = "";
    pattern_expand(options->file, &(struct name_values){0}, path);
    return g_strdup(path);
}

/* Returns 0 or an errno. The agent opens such files itself, as their time comes. */
static int check_folder(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    return access(folder, W_OK | X_OK) == 0 ? 0 : errno;
}

static int create_capture(const char *path)
{
    int fd = open_capture(path, true);
    return fd < 0 ? -fd : close(fd);
}

bool prepare_capture(struct options *options)
{
    g_autofree char *as_typed = g_strdup(options->file);
    int error = pattern_make_absolute(options->file) ? 0 : ENAMETOOLONG;
    g_autofree char *path = capture_path(options);
    if (error == 0)
        error = pattern_has(options->file, "ptn") || options_report_format(options)
                    ? check_folder(path)
                    : create_capture(path);
    if (error != 0)
        complain("cannot write %s: %s", as_typed, g_strerror(error));
    options->append = true;
    return error == 0;
}

static bool event_is_available(const struct options *options)
{
    char error[OPTION_ERROR_SIZE];
    if (sources_are_available(options, error))
        return true;
    complain("%s", error);
    return false;
}

static bool is_empty_file(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0;
}

struct launch_result launch(char **command, struct options *options)
{
    struct launch_result result = {.exit_status = EXIT_USAGE};
    if (!command[0]) {
        complain("no command to run: give one after --, as in `sigwalk record -- xz -k FILE`");
        return result;
    }
    g_autofree char *program = find_program(command[0]);
    if (!program) {
        result.exit_status = errno == ENOENT ? 127 : 126;
        complain("cannot run %s: %s", command[0],
                 errno == ENOENT ? "command not found" : "it is not an executable file");
        return result;
    }
    g_autofree char *agent = find_agent();
    if (!agent || !event_is_available(options) || !prepare_capture(options))
        return result;

    g_autofree char *path = capture_path(options);
    int capture = names_one_capture(options) ? open_capture(path, false) : -1;
    options->since_ns = read_clock(CLOCK_MONOTONIC);
    result = supervise(command, agent, options, capture);

    g_autofree char *reason = result.ran ? why_preload_fails(program) : NULL;
    result.is_explained = reason && (capture < 0 || is_empty_file(capture));
    if (result.is_explained)
        complain("the capture is empty: %s, so preloading cannot reach it", reason);
    close(capture);
    return result;
}

int exit_as(const struct launch_result *result)
{
    if (result->signal) {
        /* A shell tells a death by SIGINT from an exit with 130. The command has left its own
         * core file, which ours must not replace. */
        sigset_t set;
        sigemptyset(&set);
        sigaddset(&set, result->signal);
        fflush(NULL);
        prctl(PR_SET_DUMPABLE, 0);
        signal(result->signal, SIG_DFL);
        sigprocmask(SIG_UNBLOCK, &set, NULL);
        raise(result->signal);
    }
    return result->exit_status;
}
