/* Sampling gives way where a signal's handler could not run, or the signal would be seen. */
#ifndef AGENT_GIVE_WAY_H
#define AGENT_GIVE_WAY_H

#include <stdbool.h>

/* To be told just before the host does each of these. They keep errno. */
void give_way_to_dispatch(bool is_on);
void give_way_to_debugger(bool is_traced);

/* Whether the process is traced by one that is being profiled, and so must see what it would bare.
 * A debugger that someone runs on sigwalk itself is not such a process. */
bool is_traced_by_host(void);

#endif
