/* Runs a program as if nothing stood between it and the shell. */
#ifndef CLI_SUPERVISE_H
#define CLI_SUPERVISE_H

#include "cli/collection.h"
#include "cli/launch.h"

/* Call it before opening anything: it keeps the numbers of closed standard streams from reuse. */
void reserve_standard_streams(void);

/* Runs `command`, with `agent` preloaded unless that is NULL, and waits for it. Meanwhile it passes
 * signals on, and runs `collection` unless that is NULL. Afterwards this process has none of the
 * descriptors that it inherited, except stderr. */
struct launch_result supervise(char **command, const char *agent, const struct options *options,
                               struct collection *collection);

#endif
