/* Self and total value by function, module, line, address or bytecode index, or who ran it. */
#ifndef PROFILE_TABLE_H
#define PROFILE_TABLE_H

#include "profile/call_tree.h"

enum grouping {
    BY_SYMBOL,
    BY_MODULE,
    BY_THREAD,
    BY_PROCESS,
    BY_LINE,
    BY_PROGRAM,
    BY_POOL,
    BY_LABEL,
    BY_LOCATION
};

/* Whether it goes by who took a sample, and not by the sample's stack. */
static inline bool groups_contexts(enum grouping by)
{
    return by != BY_SYMBOL && by != BY_MODULE && by != BY_LINE && by != BY_LOCATION;
}

struct row {
    char *name;
    const char *detail; /* the module of a function, or the function of a line; may be empty */
    unsigned kinds;     /* a bit for each enum code_kind met */
    /* The first that counted towards it; NULL in a group of contexts. */
    const struct location *location;
    const struct source_frame *frame;
    struct amount self[SIDES], total[SIDES]; /* a recursive call counts once in the total */
    uint64_t off_cpu;                        /* the part of side 0's total */
    uint32_t
        members; /* a program's processes, or a pool's threads, as `detail` says; 0 in a diff */
};

/* Returns the rows that have any weight, in no order. By symbol and by line, time asleep is the
 * self value of the frame that find_own_frames() picks. `after` is NULL but for a diff. Threads,
 * processes, programs and pools need DETAIL_THREADS, and BY_LABEL the request's `group_label`. */
GPtrArray *table_new(const struct profile *profile, const struct profile *after, enum grouping by,
                     bool split_by_kind);

/* The name of the row that has a tally as its self value. g_free() it. */
char *group_name(const struct profile *profile, const struct tally *tally, enum grouping by,
                 bool is_diff);

/* Gives each tally's stack that name as a new root. The totals stay as they were. */
void root_stacks_in_groups(struct profile *profile, enum grouping by, bool is_diff);

#endif
