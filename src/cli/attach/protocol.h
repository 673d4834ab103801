/* HotSpot's attach protocol. */
#ifndef CLI_ATTACH_PROTOCOL_H
#define CLI_ATTACH_PROTOCOL_H

#include "cli/attach/target.h"

enum { MAX_AGENT_OPTIONS = 1024 }; /* bytes; the JVM hangs up on more */

/* Has the JVM open its attach socket, unless it has. Complains, or returns true. */
bool start_listener(const struct target *target);

/* Calls Agent_OnAttach in the library, whose path is the JVM's, and returns its result. Returns
 * -1, having complained unless the JVM has ended, if it was not called. */
int load_agent(const struct target *target, const char *library, const char *options);

#endif
