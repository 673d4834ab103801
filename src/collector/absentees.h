/* The programs that were started and never ran the agent. */
#ifndef COLLECTOR_ABSENTEES_H
#define COLLECTOR_ABSENTEES_H

#include "events/handler/arena.h"
#include "os/program.h"

#include <glib.h>

/* Starts as zero. */
struct absentees {
    /* When each announcement was first seen, and for which program. */
    uint64_t seen_ns[MAX_ANNOUNCEMENTS];
    guint seen_hash[MAX_ANNOUNCEMENTS];
    struct absentee_list {
        GPtrArray *programs; /* their names, each once */
        bool has_more;
    } lists[2][OBSTACLE_COUNT]; /* by whether they were sampled from outside */
};

/* Takes the announcements that will never be withdrawn: with `is_final`, all. Returns whether a
 * program is still expected. */
bool absentees_gather(struct absentees *absentees, struct arena_header *arena, uint64_t now_ns,
                      bool is_final);

/* Adds a sentence for each obstacle to `notes`, and forgets the programs. */
void absentees_describe(struct absentees *absentees, GPtrArray *notes);

#endif
