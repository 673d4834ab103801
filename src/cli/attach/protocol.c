#include "cli/attach/protocol.h"

#include "cli/command.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { POLL_US = 20000, START_SECONDS = 10, LISTEN_SECONDS = 20, REPLY_SECONDS = 300 };

/* Returns -1 unless the JVM itself listens: a dead one with its pid may have left a socket. */
static int connect_to(const struct target *target)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/.java_pid%d", target->tmp,
             target->own_pid);
    struct ucred peer;
    socklen_t size = sizeof peer;
    struct timeval patience = {.tv_sec = REPLY_SECONDS};
    act_as_target(target);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool connected = connect(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
                     getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
                     peer.pid == target->pid &&
                     setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) == 0;
    act_as_self();
    if (!connected && fd >= 0)
        close(fd);
    return connected ? fd : -1;
}

static bool is_listening(const struct target *target)
{
    int fd = connect_to(target);
    return fd >= 0 && close(fd) == 0;
}

/* SIGQUIT means "listen" while this file exists, and "print every stack" when it does not. */
static bool ask_to_listen(const struct target *target, const char *trigger)
{
    act_as_target(target);
    int fd = openat(target->tmp, trigger, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    act_as_self();
    if (fd < 0 || close(fd) != 0 || kill(target->pid, SIGQUIT) != 0) {
        complain("cannot ask process %d to listen, through /tmp/%s and a signal: %s", target->pid,
                 trigger, strerror(errno));
        return false;
    }
    gint64 deadline = g_get_monotonic_time() + LISTEN_SECONDS * G_USEC_PER_SEC;
    while (!is_listening(target)) {
        if (g_get_monotonic_time() > deadline || !target_is_alive(target)) {
            complain("process %d did not open its attach socket, /tmp/.java_pid%d", target->pid,
                     target->own_pid);
            return false;
        }
        g_usleep(POLL_US);
    }
    return true;
}

bool start_listener(const struct target *target)
{
    gint64 deadline = g_get_monotonic_time() + START_SECONDS * G_USEC_PER_SEC;
    /* With -Xrs a JVM takes no signal, and listens from its start. */
    while (!is_listening(target)) {
        bool ready = target_takes_signal(target);
        if (target_forbids_attach(target)) {
            complain("process %d was started with -XX:+DisableAttachMechanism", target->pid);
            return false;
        }
        if (ready) {
            g_autofree char *trigger = g_strdup_printf(".attach_pid%d", target->own_pid);
            bool listening = ask_to_listen(target, trigger);
            unlinkat(target->tmp, trigger, 0);
            return listening;
        }
        if (g_get_monotonic_time() > deadline || !target_is_alive(target)) {
            complain("process %d has loaded libjvm.so, but has no JVM that is ready for an attach",
                     target->pid);
            return false;
        }
        g_usleep(POLL_US);
    }
    return true;
}

/* A JVM that is ending stops listening first, while it may still be writing the capture. */
static bool stays_alive(const struct target *target)
{
    gint64 deadline = g_get_monotonic_time() + LISTEN_SECONDS * G_USEC_PER_SEC;
    while (target_is_alive(target) && g_get_monotonic_time() < deadline)
        g_usleep(POLL_US);
    return target_is_alive(target);
}

/* A status line, then the agent's result: bare on JDK 8, later after "return code: ". From JDK 21
 * a failed load has status 0 too, with words in place of the result. */
static int read_reply(const struct target *target, int fd)
{
    char reply[4096];
    size_t size = 0;
    for (ssize_t got; (got = read(fd, reply + size, sizeof reply - 1 - size)) > 0;)
        size += (size_t)got;
    reply[size] = '\0';
    g_autoptr(GMatchInfo) match = NULL;
    g_autoptr(GRegex) success = g_regex_new("^0\n(?:return code: )?(\\d+)\n", 0, 0, NULL);
    if (g_regex_match(success, reply, 0, &match)) {
        g_autofree char *result = g_match_info_fetch(match, 1);
        return (int)g_ascii_strtoll(result, NULL, 10);
    }
    char *words = g_strstrip(g_strdelimit(reply + strcspn(reply, "\n"), "\n", ' '));
    if (size > 0)
        complain("process %d did not load the agent: %s", target->pid,
                 *words ? words : "it gave no reason");
    else if (stays_alive(target))
        complain("process %d did not answer", target->pid);
    return -1;
}

int load_agent(const struct target *target, const char *library, const char *options)
{
    int fd = connect_to(target);
    if (fd < 0) {
        if (stays_alive(target))
            complain("process %d no longer listens for an attach", target->pid);
        return -1;
    }
    const char *request[] = {"1", "load", library, "true", options};
    for (size_t i = 0; i < G_N_ELEMENTS(request); i++)
        send(fd, request[i], strlen(request[i]) + 1, MSG_NOSIGNAL);
    int result = read_reply(target, fd);
    close(fd);
    return result;
}
