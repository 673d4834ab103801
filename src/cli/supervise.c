#include "cli/supervise.h"

#include "os/fd_passing.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <poll.h>
#include <signal.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CANNOT_RUN = 126, NOT_FOUND = 127, MOST_WRONG_SECRETS = 100 };

static void add_to_list(const char *variable, const char *item)
{
    const char *before = g_getenv(variable);
    g_autofree char *list = before && *before ? g_strjoin(":", before, item, NULL) : g_strdup(item);
    g_setenv(variable, list, true);
}

static void set_environment(const char *agent, struct options *options)
{
    static char text[OPTIONS_STRING_SIZE];
    options->owner = (uint64_t)getpid();
    options_format(options, text);
    g_setenv("SIGWALK_OPTIONS", text, true);
    /* LD_PRELOAD is split at spaces, and LD_LIBRARY_PATH is not. */
    if (strchr(agent, ' ')) {
        g_autofree char *folder = g_path_get_dirname(agent);
        add_to_list("LD_LIBRARY_PATH", folder);
        agent = strrchr(agent, '/') + 1;
    }
    add_to_list("LD_PRELOAD", agent);
}

/* The terminal signals the whole process group, and so does a command that signals us. */
static bool child_has_it_too(const struct signalfd_siginfo *info, pid_t child)
{
    bool is_hangup_of_leader = info->ssi_signo == SIGHUP && getsid(0) == getpid();
    return info->ssi_code == SI_KERNEL ? !is_hangup_of_leader && info->ssi_signo != SIGALRM
                                       : info->ssi_pid == (uint32_t)child;
}

/* Any local process can write to the mailbox, so guessing the secret must not pay. */
static void lend(int mailbox, uint64_t secret, int capture)
{
    static int wrong_secrets;
    uint64_t request;
    if (!mailbox_receive(mailbox, 0, &request, NULL) || wrong_secrets > MOST_WRONG_SECRETS)
        return;
    if (request >> 32 == (uint32_t)secret)
        mailbox_send((uint32_t)request, secret, capture);
    else
        wrong_secrets++;
}

static int wait_for(pid_t child, int signals, int mailbox, uint64_t secret, int capture,
                    struct rusage *usage)
{
    int status = 0;
    while (wait4(child, &status, WNOHANG, usage) == 0) {
        struct pollfd watched[] = {{signals, POLLIN, 0}, {mailbox, POLLIN, 0}};
        struct signalfd_siginfo info;
        poll(watched, 2, -1);
        if (watched[1].revents)
            lend(mailbox, secret, capture);
        if (watched[0].revents && read(signals, &info, sizeof info) > 0 &&
            info.ssi_signo != SIGCHLD && !child_has_it_too(&info, child))
            kill(child, (int)info.ssi_signo);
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

struct launch_result supervise(char **command, const char *agent, struct options *options,
                               int capture)
{
    int mailbox = -1, failure[2], error = 0, status = 0;
    struct rusage usage = {0};
    if (capture >= 0 && getrandom(&options->lender, sizeof options->lender, 0) > 0)
        mailbox = mailbox_open((uint32_t)(options->lender >> 32));

    sigset_t passed = signals_to_pass(), mask;
    sigprocmask(SIG_BLOCK, &passed, &mask);
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
    int signals = signalfd(-1, &passed, SFD_CLOEXEC);
    pid_t child = signals < 0 || pipe2(failure, O_CLOEXEC) != 0 ? -1 : fork();
    if (child == 0) {
        set_environment(agent, options);
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &mask, NULL);
        execvp(command[0], command);
        _exit(write(failure[1], &errno, sizeof errno) > 0 ? CANNOT_RUN : NOT_FOUND);
    }

    if (child < 0) {
        error = errno;
    } else {
        close(failure[1]);
        if (read(failure[0], &error, sizeof error) != sizeof error)
            error = 0;
        close(failure[0]);
        status = wait_for(child, signals, mailbox, options->lender, capture, &usage);
    }
    close(signals);
    close(mailbox);
    discard_pending(&passed);
    sigprocmask(SIG_SETMASK, &mask, NULL);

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
