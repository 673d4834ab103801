/* How a program that the host starts is to be followed. All of this is signal-safe, keeps errno,
 * and may run in the child of a vfork, so it writes only to the stack and the collector's arena. */
#ifndef AGENT_CHILD_PLAN_H
#define AGENT_CHILD_PLAN_H

#include "writer/arena_client.h"

struct child_plan {
    char *const *environment; /* to start it with */
    enum preload_obstacle obstacle;
    const char *preload; /* the environment's entry, if it names the agent */
    bool lacks_options;  /* it names the agent, but not what to do */
    bool needs_observer;
    size_t room; /* that child_plan_edit() needs */
    struct announcement
        *announcement; /* for the caller to withdraw if the program is not started */
};

/* Looks at the program and its environment, and announces it. `path` is as for execveat, or NULL
 * if no such file was found. */
struct child_plan child_plan_make(int folder, const char *path, char *const environment[]);

/* Takes the agent out of the environment if the program's loader could not bear it, or puts the
 * options back in. `room` has `plan->room` bytes. */
void child_plan_edit(struct child_plan *plan, void *room);

/* If the program cannot take the agent, has it sampled from outside. `child` is 0 just before an
 * exec.
 */
void child_plan_observe(const struct child_plan *plan, pid_t child);

#endif
