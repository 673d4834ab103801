/* The comparison of two profiles of the same value. call_tree_new() lines up their stacks. */
#ifndef PROFILE_DIFF_H
#define PROFILE_DIFF_H

#include "profile/profile.h"

struct diff {
    const struct profile *before, *after;
    bool normalize; /* compare shares of each total, for runs of different lengths */
};

struct change {
    double delta;  /* in the value's unit; when normalized, at the scale of `after` */
    bool is_noise; /* sampling alone could have made it */
};

struct change diff_change(const struct diff *diff, struct amount before, struct amount after);

#endif
