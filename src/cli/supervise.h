/* Runs a program as if nothing stood between it and the shell. */
#ifndef CLI_SUPERVISE_H
#define CLI_SUPERVISE_H

#include "cli/launch.h"

/* Runs `command` with the agent preloaded, and waits for it. Meanwhile passes signals on, and
 * lends `capture` (-1 for none) to descendants that cannot open it. */
struct launch_result supervise(char **command, const char *agent, struct options *options,
                               int capture);

#endif
