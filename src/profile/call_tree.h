/* Stacks folded by function name, with inlined frames spelled out: what a flame graph shows. */
#ifndef PROFILE_CALL_TREE_H
#define PROFILE_CALL_TREE_H

#include "profile/profile.h"

/* Call 0 is the root, named "all". A parent's index is below its children's. */
struct call {
    const char *name;
    uint32_t parent;
    uint32_t first_child, next_sibling; /* in order of name; 0 when there is none */
    uint8_t kind;                       /* enum code_kind; the first met, unless split by kind */
    bool guessed, is_kernel;            /* likewise */
    bool any_guessed;                   /* of the frames that have any value */
    uint16_t kinds;                     /* a bit for the kind of each of those */
};

/* One profile's value in the tree. A call that only other metrics reach has no weight. */
struct call_weights {
    uint32_t *call_of_stack;     /* 0 for a stack that no tally reaches */
    struct amount *self, *total; /* by call */
};

enum side { BEFORE, AFTER, SIDES };

struct call_tree {
    struct call *calls;
    uint32_t count;
    struct call_weights sides[SIDES]; /* a single profile is side 0 */
};

/* `after` is NULL but for a diff. The profiles must outlive the tree. */
struct call_tree *call_tree_new(const struct profile *profile, const struct profile *after,
                                bool split_by_kind);
void call_tree_free(struct call_tree *tree);

#endif
