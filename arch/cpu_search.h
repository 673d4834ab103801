/* A depth-first search through machine code for a path to the function's return. Each CPU's
 * cpu_shape.c includes this after it has defined MAX_BRANCHES and a struct path
 * with a `pc`, and then defines follow(). */
#ifndef CPU_SEARCH_H
#define CPU_SEARCH_H

#include "cpu.h"

enum outcome { GO_ON, RETURNS, DEAD_END };

enum { MAX_TARGETS = 32 };

struct search {
    struct path pending[MAX_BRANCHES];
    uint32_t targets[MAX_TARGETS]; /* the latest jump targets, so that loops end */
    unsigned pending_count, target_count;
    bool assumed;
};

/* Moves the path over one instruction. With RETURNS it sets `shape`, except for `certain`. */
static enum outcome follow(const struct cpu_reader *code, struct search *search, struct path *path,
                           struct cpu_frame_shape *shape);

static inline bool is_new_target(struct search *search, uint64_t target)
{
    for (unsigned i = 0; i < search->target_count && i < MAX_TARGETS; i++)
        if (search->targets[i] == (uint32_t)target)
            return false;
    search->targets[search->target_count++ % MAX_TARGETS] = (uint32_t)target;
    return true;
}

static inline enum outcome take_jump(struct search *search, struct path *path, uint64_t target)
{
    path->pc = target;
    return is_new_target(search, target) ? GO_ON : DEAD_END;
}

/* Keeps the taken side of a conditional branch for later. */
static inline void defer_branch(struct search *search, const struct path *path, uint64_t target)
{
    if (search->pending_count < MAX_BRANCHES && is_new_target(search, target)) {
        search->pending[search->pending_count] = *path;
        search->pending[search->pending_count++].pc = target;
    }
}

static inline bool search_for_return(const struct cpu_reader *code, struct path *path, bool in_call,
                                     unsigned most_instructions, struct cpu_frame_shape *shape)
{
    struct search search = {.assumed = in_call};
    for (unsigned count = 0; count < most_instructions; count++) {
        enum outcome outcome = follow(code, &search, path, shape);
        if (outcome == RETURNS) {
            shape->certain = !search.assumed && !shape->from_fp;
            return true;
        }
        if (outcome == DEAD_END) {
            if (!search.pending_count)
                return false;
            *path = search.pending[--search.pending_count];
        }
    }
    return false;
}

#endif
