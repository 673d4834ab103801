#include "cli/supervise.h"

#include "cli/witness.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CANNOT_RUN = 126, NOT_FOUND = 127 };

void reserve_standard_streams(void)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDWR | O_CLOEXEC);
}

/* A reader of the command's output must see its end when the command closes it. What this process
 * has opened for itself is marked to close on exec. */
static void close_inherited_descriptors(void)
{
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    close(null);
    g_autoptr(GDir) all = g_dir_open("/proc/self/fd", 0, NULL);
    for (const char *name; all && (name = g_dir_read_name(all));) {
        int fd = (int)strtol(name, NULL, 10);
        if (fd > STDERR_FILENO && fcntl(fd, F_GETFD) == 0)
            close(fd);
    }
}

static void add_to_list(const char *variable, const char *item)
{
    const char *before = g_getenv(variable);
    g_autofree char *list = before && *before ? g_strjoin(":", before, item, NULL) : g_strdup(item);
    g_setenv(variable, list, true);
}

static void set_environment(const char *agent, struct options options)
{
    static char text[OPTIONS_STRING_SIZE];
    options.owner = (uint64_t)getpid();
    options_format(&options, text);
    g_setenv("SIGWALK_OPTIONS", text, true);
    /* LD_PRELOAD is split at spaces, and LD_LIBRARY_PATH is not. */
    if (strchr(agent, ' ')) {
        g_autofree char *folder = g_path_get_dirname(agent);
        add_to_list("LD_LIBRARY_PATH", folder);
        agent = strrchr(agent, '/') + 1;
    }
    add_to_list("LD_PRELOAD", agent);
}

static void pass_on(const struct signalfd_siginfo *info, pid_t child, struct witness *witness)
{
    pid_t sender = (pid_t)info->ssi_pid;
    /* The kernel names this process as the sender of its own SIGPIPE and SIGXFSZ. */
    if (info->ssi_signo == SIGCHLD || sender == getpid())
        return;
    bool has_it_too = witness_has_had(witness, info) && getpgid(child) == getpgrp();
    if (has_it_too || sender == child)
        return;
    if (info->ssi_code == SI_QUEUE)
        sigqueue(child, (int)info->ssi_signo, (union sigval){.sival_ptr = (void *)info->ssi_ptr});
    else
        kill(child, (int)info->ssi_signo);
}

static int wait_for(pid_t child, int signals, struct witness *witness,
                    struct collection *collection, struct rusage *usage)
{
    int status = 0;
    while (wait4(child, &status, WNOHANG, usage) == 0) {
        struct signalfd_siginfo info;
        if ((!collection || collector_serve(&collection->collector, signals, -1)) &&
            read(signals, &info, sizeof info) > 0)
            pass_on(&info, child, witness);
    }
    return status;
}

/* Job control must stop us along with the command. */
static sigset_t signals_to_pass(void)
{
    sigset_t set;
    sigfillset(&set);
    sigdelset(&set, SIGTSTP);
    sigdelset(&set, SIGTTIN);
    sigdelset(&set, SIGTTOU);
    return set;
}

static uint64_t time_ns(struct timeval time)
{
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_usec * 1000;
}

static void discard_pending(const sigset_t *set)
{
    while (sigtimedwait(set, NULL, &(struct timespec){0}) > 0)
        continue;
}

/* A failure to write must not replace the command's exit status. */
static void block_own_errors(sigset_t mask)
{
    sigaddset(&mask, SIGPIPE);
    sigaddset(&mask, SIGXFSZ);
    sigprocmask(SIG_SETMASK, &mask, NULL);
}

struct launch_result supervise(char **command, const char *agent, const struct options *options,
                               struct collection *collection)
{
    int failure[2], error = 0, status = 0;
    struct rusage usage = {0};
    sigset_t passed = signals_to_pass(), mask;
    sigprocmask(SIG_BLOCK, &passed, &mask);
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
    struct witness witness = witness_start();
    int signals = signalfd(-1, &passed, SFD_CLOEXEC);
    pid_t child = signals < 0 || pipe2(failure, O_CLOEXEC) != 0 ? -1 : fork();
    if (child == 0) {
        if (agent)
            set_environment(agent, *options);
        /* Standard output is then for the capture alone. */
        if (collection && strcmp(collection->as_typed, "-") == 0)
            dup2(STDERR_FILENO, STDOUT_FILENO);
        if (collection && collection->observes_command)
            allow_tracing_by(getppid());
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &mask, NULL);
        execvp(command[0], command);
        _exit(write(failure[1], &errno, sizeof errno) > 0 ? CANNOT_RUN : NOT_FOUND);
    }

    if (child < 0) {
        error = errno;
    } else {
        close(failure[1]);
        close_inherited_descriptors();
        if (read(failure[0], &error, sizeof error) != sizeof error)
            error = 0;
        close(failure[0]);
        if (collection && error == 0 && collection->observes_command)
            observers_add(&collection->collector.observers, child, OBSERVE_NEW_PROGRAM);
        if (collection && error == 0)
            collection_run(collection);
        status = wait_for(child, signals, &witness, collection, &usage);
    }
    close(signals);
    witness_stop(&witness);
    discard_pending(&passed);
    block_own_errors(mask);

    if (error != 0) {
        complain("cannot run %s: %s", command[0], g_strerror(error));
        return (struct launch_result){.exit_status = error == ENOENT ? NOT_FOUND : CANNOT_RUN};
    }
    int signo = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    return (struct launch_result){.ran = true,
                                  .exit_status = signo ? 128 + signo : WEXITSTATUS(status),
                                  .signal = signo,
                                  .cpu_ns = time_ns(usage.ru_utime) + time_ns(usage.ru_stime)};
}
