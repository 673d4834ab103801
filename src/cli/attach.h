/* Records or traces a JVM that is already running. */
#ifndef CLI_ATTACH_H
#define CLI_ATTACH_H

#include "sample/options.h"

#include <sys/types.h>

/* Prepares the capture, runs the agent in the JVM until the options' limits, an interrupt or the
 * JVM's end, and finishes the capture. Returns the command's exit status. */
int attach_and_record(pid_t pid, const struct options *options);

#endif
