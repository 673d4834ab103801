/* A signal does not say whether it was sent to one process or to its whole group. So an idle
 * process waits in our group: what it gets too, the command has had already. */
#ifndef CLI_WITNESS_H
#define CLI_WITNESS_H

#include <stdbool.h>
#include <sys/signalfd.h>
#include <sys/types.h>

struct witness {
    pid_t pid;
    int socket; /* -1 if there is no witness */
};

/* With the signals blocked, and before any thread is started. */
struct witness witness_start(void);

/* Whether it has had this signal, from this sender. Asking uses that one up. */
bool witness_has_had(struct witness *witness, const struct signalfd_siginfo *info);

void witness_stop(struct witness *witness);

#endif
