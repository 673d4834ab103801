#ifndef AGENT_COMMON_H
#define AGENT_COMMON_H

#include "stacks.h"

#include <stdlib.h>
#include <string.h>

#define WORK "\"$BUILD\"/tests/bin/agent_work"
#define CONFINE "\"$BUILD\"/tests/bin/agent_confine"
#define RAW_FORK "\"$BUILD\"/tests/bin/agent_raw_fork"
#define SWAP_PLUGIN "\"$BUILD\"/tests/bin/agent_swap_plugin"
#define HOST(name) "\"$BUILD\"/tests/hosts/" name
#define PRELOAD "LD_PRELOAD=\"$AGENT\" "
#define MS 1000000LL

static inline const char *collapsed(const char *arguments)
{
    return RUN_OK("sigwalk report -f collapsed %s", arguments);
}

static inline int64_t stat_of(const char *files, const char *key)
{
    return json_integer(RUN_OK("sigwalk stats --json %s", files), key);
}

/* The weight of the stacks that match. */
static inline int64_t weight_of(const char *stacks, const char *pattern)
{
    double total = 0;
    for (const char *end = stacks; (end = strchr(end, '\n')); end++)
        total += strtod(memrchr(stacks, ' ', end - stacks), NULL);
    return (int64_t)(total * stack_share(stacks, pattern));
}

#define ASSERT_WITHIN(value, least, most)                                                          \
    do {                                                                                           \
        int64_t value_ = (value);                                                                  \
        ASSERT_MSG(value_ >= (least) && value_ <= (most), "%s is %lld, not %lld to %lld", #value,  \
                   (long long)value_, (long long)(least), (long long)(most));                      \
    } while (0)

#endif
