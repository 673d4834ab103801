/* The jump targets that a search through code has met, so that its loops end. */
#ifndef CPU_TARGETS_H
#define CPU_TARGETS_H

#include <stdbool.h>
#include <stdint.h>

enum { MAX_TARGETS = 32 };

struct targets {
    uint32_t latest[MAX_TARGETS];
    unsigned count;
};

static inline bool is_new_target(struct targets *targets, uint64_t target)
{
    for (unsigned i = 0; i < targets->count && i < MAX_TARGETS; i++)
        if (targets->latest[i] == (uint32_t)target)
            return false;
    targets->latest[targets->count++ % MAX_TARGETS] = (uint32_t)target;
    return true;
}

#endif
