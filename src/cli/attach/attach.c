#include "cli/attach/attach.h"

#include "cli/attach/choose.h"
#include "cli/attach/outside.h"
#include "cli/attach/protocol.h"
#include "cli/supervise.h"
#include "os/handler/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum { POLL_NS = 50000000 };

const struct flag pid_flag = {"pid", 'p', "PID|NAME",
                              "this running process, in place of a command"};

/* A file that passes through the JVM's /tmp, because the JVM cannot reach ours. */
struct staged_file {
    char path[80]; /* the JVM's; empty if there is no such file */
    int fd;
};

struct attachment {
    struct target target;
    struct options options;        /* the agent's */
    struct collection *collection; /* NULL for a trace */
    sigset_t interrupts;
    char *agent; /* the JVM's path for it */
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

/* A trace writes nothing until it is over. */
static bool trace_has_ended(const struct attachment *attachment)
{
    struct stat status;
    return !attachment->collection && fstat(attachment->staged_capture.fd, &status) == 0 &&
           status.st_size > 0;
}

static void wait_for_end(const struct attachment *attachment, const struct options *options)
{
    gint64 end =
        g_get_monotonic_time() + (gint64)((options->delay_ns + options->duration_ns) / 1000);
    if (!options->duration_ns)
        complain("attached to process %d; press Ctrl-C to stop", attachment->target.pid);
    while ((!options->duration_ns || g_get_monotonic_time() < end) &&
           target_is_alive(&attachment->target) && !trace_has_ended(attachment) &&
           sigtimedwait(&attachment->interrupts, NULL, &(struct timespec){.tv_nsec = POLL_NS}) < 0)
        continue;
}

/* Starts or stops the agent, and returns as load_agent() does. */
static int call_agent(const struct attachment *attachment, bool stops)
{
    static char text[OPTIONS_STRING_SIZE];
    options_format(&attachment->options, text);
    if (strlen(text) + strlen(",stop") > MAX_AGENT_OPTIONS) {
        complain("a JVM takes at most %d bytes of options", MAX_AGENT_OPTIONS);
        return -1;
    }
    if (stops)
        g_strlcat(text, ",stop", sizeof text);
    return load_agent(&attachment->target, attachment->agent, text);
}

static void explain_refusal(const struct attachment *attachment, int error, const char *reason)
{
    complain("the agent did not start in process %d: %s", attachment->target.pid,
             error == EALREADY ? "sigwalk is already at work there"
             : reason          ? reason
                               : strerror(error));
}

static bool fetch_trace(const struct attachment *attachment, struct options *options)
{
    if (!prepare_capture(options))
        return false;
    g_autofree char *path = capture_path(options);
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    bool copied = fd >= 0 && copy_bytes(attachment->staged_capture.fd, fd) && close(fd) == 0;
    if (!copied)
        complain("cannot write %s: %s", path, strerror(errno));
    return copied && finish_capture(path);
}

/* The user's file is left alone until the end, in case the JVM refuses. */
static bool trace(struct attachment *attachment, struct options options)
{
    if (!can_write_output(&options) ||
        !stage(&attachment->target, &attachment->staged_capture, "capture", getpid()))
        return false;
    attachment->options = options;
    attachment->options.append = true;
    attachment->options.since_ns = read_clock(CLOCK_MONOTONIC);
    g_strlcpy(attachment->options.file, attachment->staged_capture.path, PATH_MAX);
    int result = call_agent(attachment, false);
    if (result == 0) {
        wait_for_end(attachment, &options);
        call_agent(attachment, true);
    } else if (result > 0) {
        explain_refusal(attachment, result, NULL);
    }
    /* The agent's own words for a refusal are in the capture. */
    return result >= 0 && result != EALREADY && fetch_trace(attachment, &options) && result == 0;
}

struct server {
    struct collector *collector;
    int stop;
};

static void *serve(void *data)
{
    const struct server *server = data;
    while (!collector_serve(server->collector, server->stop, -1))
        continue;
    return NULL;
}

/* The agent may ask for the arena while the JVM is keeping us waiting for its answer. */
static int start_collected_agent(struct attachment *attachment)
{
    struct server server = {&attachment->collection->collector, eventfd(0, EFD_CLOEXEC)};
    act_as_target(&attachment->target);
    arena_open_mailboxes(&server.collector->arena);
    act_as_self();
    attachment->options = collector_agent_options(server.collector);
    GThread *thread = g_thread_new("server", serve, &server);
    int result = call_agent(attachment, false);
    eventfd_write(server.stop, 1);
    g_thread_join(thread);
    close(server.stop);
    return result;
}

static bool record(struct attachment *attachment, const struct options *options)
{
    static struct collection collection;
    if (!can_write_output(options))
        return false;
    if (!collection_init(&collection, options, attachment->target.tmp)) {
        complain("cannot make memory to share with the JVM: %s", strerror(errno));
        return false;
    }
    attachment->collection = &collection;
    int result = start_collected_agent(attachment);
    if (result > 0) {
        g_autoptr(GPtrArray) problems = collector_take_problems(&collection.collector);
        explain_refusal(attachment, result, problems->len ? problems->pdata[0] : NULL);
    }
    /* The user's file is opened only now, in case another recording of this JVM is writing it. */
    bool has_begun = result == 0 && collection_begin(&collection);
    if (has_begun) {
        collection_run(&collection);
        wait_for_end(attachment, options);
    }
    if (result == 0)
        call_agent(attachment, true);
    if (has_begun)
        return collection_end(&collection, &(struct command_outcome){0}, false);
    collection_abandon(&collection);
    return false;
}

static void ignore_write_errors(void)
{
    reserve_standard_streams();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

static sigset_t block_interrupts(void)
{
    static const int interrupts[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < G_N_ELEMENTS(interrupts); i++)
        sigaddset(&set, interrupts[i]);
    sigprocmask(SIG_BLOCK, &set, NULL);
    return set;
}

static int attach(pid_t pid, const struct options *options)
{
    static struct attachment attachment;
    if (!target_open(&attachment.target, pid) || !(attachment.agent = find_agent()) ||
        !start_listener(&attachment.target))
        return EXIT_FAILURE;
    g_autofree char *root = g_strdup_printf("/proc/self/fd/%d", attachment.target.root);
    g_setenv("SIGWALK_SYSROOT", root, false);

    /* An interrupt must not leave the agent running. */
    attachment.interrupts = block_interrupts();
    bool succeeded = place_agent(&attachment) && (options->root[0] ? trace(&attachment, *options)
                                                                   : record(&attachment, options));
    unstage(&attachment.target, &attachment.staged_agent);
    unstage(&attachment.target, &attachment.staged_capture);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}

int attach_as_invoked(const struct invocation *invocation, const struct options *options)
{
    if (invocation->operand_count > 0) {
        complain("give either --pid or a command, not both");
        return EXIT_USAGE;
    }
    pid_t pid = choose_process(flag_value(invocation, pid_flag.name));
    if (!pid)
        return EXIT_USAGE;
    ignore_write_errors();
    if (options->root[0] || is_or_becomes_jvm(pid))
        return attach(pid, options);
    sigset_t interrupts = block_interrupts();
    return record_from_outside(pid, options, &interrupts);
}
