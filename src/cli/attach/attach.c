#include "cli/attach/attach.h"

#include "cli/attach/protocol.h"
#include "cli/finish.h"
#include "cli/launch.h"
#include "options/file_name.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum { POLL_NS = 50000000 };

const struct flag pid_flag = {"pid", 'p', "PID",
                              "attach to this running JVM, in place of a command"};

/* A file that passes through the JVM's /tmp, because the JVM cannot reach ours. */
struct staged_file {
    char path[80]; /* the JVM's; empty if there is no such file */
    int fd;
};

struct attachment {
    struct target target;
    struct options options; /* the agent's */
    char *agent;            /* the JVM's path for it */
    char *capture;          /* our path for it; NULL if the agent names its own files */
    struct staged_file staged_agent, staged_capture;
};

/* Whether the JVM finds the same file at this path, and may use it. */
static bool target_reaches(const struct target *target, const char *path, int mode)
{
    g_autofree char *its_path = g_strdup_printf("/proc/%d/root%s", target->pid, path);
    struct stat ours, its;
    if (stat(path, &ours) != 0 || stat(its_path, &its) != 0 || ours.st_dev != its.st_dev ||
        ours.st_ino != its.st_ino)
        return false;
    act_as_target(target);
    bool allowed = faccessat(AT_FDCWD, path, mode, AT_EACCESS) == 0;
    act_as_self();
    return allowed;
}

static void unstage(const struct target *target, const struct staged_file *file)
{
    if (file->path[0])
        unlinkat(target->tmp, strrchr(file->path, '/') + 1, 0);
}

static bool stage(const struct target *target, struct staged_file *file, const char *what,
                  long long version)
{
    snprintf(file->path, sizeof file->path, "/tmp/.sigwalk-%d-%llx-%s", target->own_pid, version,
             what);
    act_as_target(target);
    unstage(target, file);
    file->fd = openat(target->tmp, strrchr(file->path, '/') + 1,
                      O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0700);
    act_as_self();
    if (file->fd < 0)
        complain("cannot make %s for process %d: %s", file->path, target->pid, strerror(errno));
    return file->fd >= 0;
}

static bool copy_bytes(int from, int to)
{
    ssize_t copied;
    while ((copied = sendfile(to, from, NULL, 1 << 30)) > 0)
        continue;
    return copied == 0;
}

/* The copy's name is the same each time, so that the JVM's loader keeps one agent. */
static bool place_agent(struct attachment *attachment)
{
    if (target_reaches(&attachment->target, attachment->agent, R_OK))
        return true;
    struct stat status = {0};
    int fd = open(attachment->agent, O_RDONLY | O_CLOEXEC);
    fstat(fd, &status);
    bool staged =
        stage(&attachment->target, &attachment->staged_agent, "agent.so", status.st_mtime);
    bool copied = staged && copy_bytes(fd, attachment->staged_agent.fd);
    if (staged && !copied)
        complain("cannot copy %s into the JVM's /tmp: %s", attachment->agent, strerror(errno));
    close(fd);
    free(attachment->agent);
    attachment->agent = strdup(attachment->staged_agent.path);
    return copied;
}

static bool place_capture(struct attachment *attachment)
{
    char *file = attachment->options.file;
    if (pattern_has(file, "ptn") || options_report_format(&attachment->options))
        return true;
    attachment->capture = capture_path(&attachment->options);
    if (target_reaches(&attachment->target, attachment->capture, W_OK))
        return true;
    if (!stage(&attachment->target, &attachment->staged_capture, "capture", getpid()))
        return false;
    g_strlcpy(file, attachment->staged_capture.path, PATH_MAX);
    return true;
}

static bool fetch_capture(const struct attachment *attachment)
{
    if (!attachment->staged_capture.path[0])
        return true;
    int fd = open(attachment->capture, O_WRONLY | O_CLOEXEC);
    bool copied = fd >= 0 && copy_bytes(attachment->staged_capture.fd, fd) && close(fd) == 0;
    if (!copied)
        complain("cannot write %s: %s", attachment->capture, strerror(errno));
    return copied;
}

/* A trace writes nothing until it is over. */
static bool trace_has_ended(const struct attachment *attachment)
{
    if (!attachment->options.root[0])
        return false;
    struct stat status;
    int result = attachment->staged_capture.path[0] ? fstat(attachment->staged_capture.fd, &status)
                                                    : stat(attachment->capture, &status);
    return result == 0 && status.st_size > 0;
}

static void wait_for_end(const struct attachment *attachment, const sigset_t *interrupts)
{
    const struct options *options = &attachment->options;
    gint64 end =
        g_get_monotonic_time() + (gint64)((options->delay_ns + options->duration_ns) / 1000);
    if (!options->duration_ns)
        complain("attached to process %d; press Ctrl-C to stop", attachment->target.pid);
    while ((!options->duration_ns || g_get_monotonic_time() < end) &&
           target_is_alive(&attachment->target) && !trace_has_ended(attachment) &&
           sigtimedwait(interrupts, NULL, &(struct timespec){.tv_nsec = POLL_NS}) < 0)
        continue;
}

/* Returns as load_agent() does. */
static int run_agent(const struct attachment *attachment, const sigset_t *interrupts)
{
    static char text[OPTIONS_STRING_SIZE];
    options_format(&attachment->options, text);
    if (strlen(text) + strlen(",stop") > MAX_AGENT_OPTIONS) {
        complain("a JVM takes at most %d bytes of options, the capture's path included",
                 MAX_AGENT_OPTIONS);
        return -1;
    }
    int result = load_agent(&attachment->target, attachment->agent, text);
    if (result == 0) {
        wait_for_end(attachment, interrupts);
        g_strlcat(text, ",stop", sizeof text);
        load_agent(&attachment->target, attachment->agent, text);
    } else if (result > 0) {
        complain("the agent did not start in process %d: %s", attachment->target.pid,
                 result == EALREADY ? "sigwalk is already at work there" : strerror(result));
    }
    return result;
}

static int attach(pid_t pid, const struct options *options)
{
    static struct attachment attachment;
    attachment.options = *options;
    if (!target_open(&attachment.target, pid) || !(attachment.agent = find_agent()) ||
        !start_listener(&attachment.target) || !prepare_capture(&attachment.options))
        return EXIT_FAILURE;

    /* An interrupt must not leave the agent running. */
    sigset_t interrupts;
    sigemptyset(&interrupts);
    sigaddset(&interrupts, SIGINT);
    sigaddset(&interrupts, SIGTERM);
    sigaddset(&interrupts, SIGHUP);
    sigprocmask(SIG_BLOCK, &interrupts, NULL);
    int result = place_agent(&attachment) && place_capture(&attachment)
                     ? run_agent(&attachment, &interrupts)
                     : -1;
    bool fetched = result >= 0 && fetch_capture(&attachment);
    unstage(&attachment.target, &attachment.staged_agent);
    unstage(&attachment.target, &attachment.staged_capture);

    g_autofree char *root = g_strdup_printf("/proc/self/fd/%d", attachment.target.root);
    g_setenv("SIGWALK_SYSROOT", root, false);
    bool finished = fetched && result != EALREADY &&
                    (!attachment.capture || finish_capture(attachment.capture));
    return finished && result == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

int attach_as_invoked(const struct invocation *invocation, const struct options *options)
{
    g_autofree char *text = g_strstrip(g_strdup(flag_value(invocation, pid_flag.name)));
    guint64 pid;
    if (!g_ascii_string_to_unsigned(text, 10, 1, G_MAXINT, &pid, NULL))
        complain("'%s' is not a process id", text);
    else if (invocation->operand_count > 0)
        complain("give either --pid or a command, not both");
    else
        return attach((pid_t)pid, options);
    return EXIT_USAGE;
}
