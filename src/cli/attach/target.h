/* A running JVM, as /proc shows it. */
#ifndef CLI_ATTACH_TARGET_H
#define CLI_ATTACH_TARGET_H

#include <stdbool.h>
#include <sys/types.h>

struct target {
    pid_t pid;
    pid_t own_pid; /* in its own namespace */
    uid_t uid;
    gid_t gid;
    int root, tmp; /* its / and /tmp, which a container has to itself */
};

/* Gives a process that has only just started a moment to run Java. */
bool is_or_becomes_jvm(pid_t pid);

/* Complains unless the process is a HotSpot JVM that we may attach to. Gives one that is starting
 * some time. */
bool target_open(struct target *target, pid_t pid);

bool target_forbids_attach(const struct target *target);

/* Whether the JVM has started, and SIGQUIT would reach it rather than kill the process. */
bool target_takes_signal(const struct target *target);

bool target_is_alive(const struct target *target);

/* Takes the JVM's user and group, or goes back to ours. The JVM trusts no other user's files or
 * connections, and root must not be led astray by links in the JVM's folders. */
void act_as_target(const struct target *target);
void act_as_self(void);

#endif
