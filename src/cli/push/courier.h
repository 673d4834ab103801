/* The process that carries out --push and --keep for `record`. Nothing that it waits for, and no
 * fault in the network's libraries, can touch the recording. */
#ifndef CLI_PUSH_COURIER_H
#define CLI_PUSH_COURIER_H

#include "cli/push/spool.h"
#include "options/options.h"

struct courier {
    struct spool spool;
    pid_t pid;  /* or 0 if no flag asks for one */
    int socket; /* it ends when every copy of this is closed */
    char *pattern;
};

/* Call it before any thread is started. A loop with no -o gets a name with the time in it.
 * Complains, or returns true. */
bool courier_start(struct courier *courier, const struct invocation *invocation,
                   struct options *options);

/* Gives it a few seconds for the last files, and says what is left. Unless the recording
 * `goes_on`, it then touches no file, since the next recording may be using the same names. */
void courier_finish(struct courier *courier, bool goes_on);

#endif
