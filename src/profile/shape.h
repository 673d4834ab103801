/* The stage between a profile and every format, which rewrites stacks and leaves weights alone. */
#ifndef PROFILE_SHAPE_H
#define PROFILE_SHAPE_H

#include "profile/builder.h"

/* Moves each tally to its shaped stack. Call it once the totals have been added up, so that they
 * still tell how many stacks were truncated or guessed. */
void shape_stacks(struct builder *builder);

static inline uint32_t shaped_stack(const struct builder *builder, uint32_t stack)
{
    return builder->shaped ? builder->shaped[stack] : stack;
}

#endif
