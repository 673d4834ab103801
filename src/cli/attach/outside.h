/* Samples a running process from outside. */
#ifndef CLI_ATTACH_OUTSIDE_H
#define CLI_ATTACH_OUTSIDE_H

#include "cli/collection.h"
#include "profile/profile.h"

#include <signal.h>

/* Records the process and its descendants, until the options' limits, their end, or one of
 * `interrupts`, which are blocked. Returns the command's exit status. */
int record_from_outside(pid_t pid, const struct options *options, const sigset_t *interrupts);

/* Takes one sample of each thread. Returns a profile of them, or NULL after complaining. The
 * request must outlive it. */
struct profile *take_stacks(pid_t pid, const struct profile_request *request);

#endif
