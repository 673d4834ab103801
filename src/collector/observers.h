/* Starts an observer for each process that is to be sampled from outside, and waits for them. */
#ifndef COLLECTOR_OBSERVERS_H
#define COLLECTOR_OBSERVERS_H

#include "collector/arena.h"
#include "options/options.h"

#include <glib.h>

/* Starts as zero, and then starts none. */
struct observers {
    char *program, *options;
    bool has_agents;
    GArray *waiting;     /* requests for a process whose last observer has yet to end */
    GHashTable *running; /* the pid of each, by its process's */
};

/* `has_agents` says that a command is being recorded. Its processes may then make requests too. */
void observers_init(struct observers *observers, const char *program, const struct options *options,
                    bool has_agents);

/* Takes the arena's requests, and if `is_open` starts what it can. Adds any failure to `problems`.
 * Returns whether it should be called again soon. */
bool observers_tend(struct observers *observers, const struct arena *arena, bool reaps,
                    bool is_open, GPtrArray *problems);

void observers_add(struct observers *observers, pid_t pid, enum observer_reason reason);

/* How many are running or waiting to. */
unsigned observers_count(const struct observers *observers);

/* Whether this observer has yet to end. */
bool observer_is_running(pid_t observer);

/* For a recording that has ended: waits until no thread can be left stopped. */
void observers_finish(struct observers *observers);

#endif
