/* Finds a process's threads that use CPU time and were never given a timer, such as those made by
 * a raw clone, and asks it to adopt them: see events/handler/adopt.h. */
#ifndef COLLECTOR_THREAD_WATCH_H
#define COLLECTOR_THREAD_WATCH_H

#include "collector/arena.h"

#include <glib.h>

/* The tables start as NULL. */
struct thread_watch {
    const struct arena *arena;
    uint32_t channel;
    GHashTable *switches; /* by tid: how often each running thread had slept at the last look */
    GHashTable *offered;  /* the tids that the process has been told of */
};

/* `sampled` holds the tids, as the process knows them, that have had a sample. */
void thread_watch_look(struct thread_watch *watch, pid_t pid, struct channel_header *header,
                       const struct channel_owner *owner, GHashTable *sampled);
void thread_watch_release(struct thread_watch *watch);

#endif
