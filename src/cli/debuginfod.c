/* A child makes each request, since nothing else can cut short a look-up of the server's name. */
#include "cli/debuginfod.h"

#include "cli/command.h"

#include <dlfcn.h>
#include <errno.h>
#include <glib.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* A download makes progress while it brings PROGRESS_BYTES within the time-out. */
enum { DEFAULT_TIMEOUT_S = 5, LONGEST_TIMEOUT_S = 86400, PROGRESS_BYTES = 100 << 10 };

/* The child sends one of these whenever it makes progress, and then the outcome. */
struct message {
    enum { ASKING, FETCHED, FAILED } state;
    char text[PATH_MAX]; /* the file's path, or the error */
};

static int to_parent;

static int send_progress(G_GNUC_UNUSED void *client, long bytes, G_GNUC_UNUSED long total)
{
    static long next_bytes;
    if (bytes < next_bytes)
        return 0;
    next_bytes = bytes + PROGRESS_BYTES;
    return write(to_parent, &(struct message){.state = ASKING}, sizeof(struct message)) < 0;
}

/* The library is optional, as it is for libdw, and its 30 dependencies would slow every command. */
static struct message ask_servers(const char *build_id)
{
    struct message outcome = {FAILED, "libdebuginfod is not installed"};
    void *library = dlopen("libdebuginfod.so.1", RTLD_NOW);
    if (!library)
        return outcome;
    void *(*begin)(void) = dlsym(library, "debuginfod_begin");
    void (*watch)(void *, int (*)(void *, long, long)) =
        dlsym(library, "debuginfod_set_progressfn");
    int (*find)(void *, const char *, int, char **) = dlsym(library, "debuginfod_find_debuginfo");
    void *client = begin();
    if (client)
        watch(client, send_progress);
    char *path = NULL;
    int status = client ? find(client, build_id, 0, &path) : -ENOMEM;
    outcome.state = status >= 0 ? FETCHED : FAILED;
    g_strlcpy(outcome.text,
              status >= 0         ? path
              : status == -ENOENT ? ""
                                  : strerror(-status),
              sizeof outcome.text);
    return outcome;
}

static int timeout_ms(void)
{
    const char *text = g_getenv("DEBUGINFOD_TIMEOUT");
    guint64 seconds = DEFAULT_TIMEOUT_S;
    if (text)
        g_ascii_string_to_unsigned(text, 10, 1, LONGEST_TIMEOUT_S, &seconds, NULL);
    return (int)seconds * 1000;
}

/* The outcome's state is still ASKING if the child fell silent. A file from the cache comes with
 * no progress, and so with no word to the user. */
static struct message await_outcome(int from_child, int patience_ms, const char *file)
{
    struct message message = {.state = ASKING};
    for (bool announced = false; poll(&(struct pollfd){from_child, POLLIN, 0}, 1, patience_ms) == 1;
         announced = true) {
        if (read(from_child, &message, sizeof message) != sizeof message)
            return (struct message){FAILED, "libdebuginfod crashed"};
        if (message.state != ASKING)
            break;
        if (!announced) {
            g_autofree char *shown = g_strescape(file, NULL);
            complain("asking debuginfod for the debug file of %s", shown);
        }
    }
    return message;
}

static struct message request(const char *file, const char *build_id, int patience_ms)
{
    struct message outcome = {FAILED, "cannot start a process"};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return outcome;
    pid_t child = fork();
    if (child == 0) {
        close(ends[0]);
        to_parent = ends[1];
        outcome = ask_servers(build_id);
        _exit(write(to_parent, &outcome, sizeof outcome) < 0);
    }
    close(ends[1]);
    if (child > 0) {
        outcome = await_outcome(ends[0], patience_ms, file);
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
    }
    close(ends[0]);
    return outcome;
}

char *fetch_from_debuginfod(const char *file, const char *build_id)
{
    static int wasted_ms;
    static bool gave_up, named_an_error;
    const char *servers = g_getenv("DEBUGINFOD_URLS");
    if (gave_up || !servers || !servers[strspn(servers, " ")])
        return NULL;
    int64_t start_us = g_get_monotonic_time();
    struct message outcome = request(file, build_id, timeout_ms());
    if (outcome.state == FETCHED)
        return g_strdup(outcome.text);

    wasted_ms += (int)((g_get_monotonic_time() - start_us) / 1000);
    gave_up = outcome.state == ASKING || wasted_ms >= timeout_ms();
    if (gave_up)
        complain("warning: gave up on debuginfod after waiting %d s in vain; set "
                 "DEBUGINFOD_TIMEOUT to wait longer, or unset DEBUGINFOD_URLS",
                 timeout_ms() / 1000);
    else if (*outcome.text && !named_an_error)
        complain("warning: debuginfod failed: %s", outcome.text);
    named_an_error = named_an_error || *outcome.text;
    return NULL;
}
