/* Records or traces a JVM that is already running. */
#ifndef CLI_ATTACH_ATTACH_H
#define CLI_ATTACH_ATTACH_H

#include "cli/command.h"
#include "options/options.h"

extern const struct flag pid_flag;

/* Runs the agent in the JVM that `pid_flag` names, until the options' limits, an interrupt or the
 * JVM's end. Prepares and finishes the capture, and returns the command's exit status. */
int attach_as_invoked(const struct invocation *invocation, const struct options *options);

#endif
