/* Records a process that is already running, or traces a JVM. */
#ifndef CLI_ATTACH_ATTACH_H
#define CLI_ATTACH_ATTACH_H

#include "cli/command.h"
#include "options/options.h"

extern const struct flag pid_flag;

/* Samples the process that `pid_flag` names, until the options' limits, an interrupt or its end.
 * Only a JVM is entered. Prepares and finishes the capture, and returns the command's exit status.
 */
int attach_as_invoked(const struct invocation *invocation, const struct options *options);

#endif
