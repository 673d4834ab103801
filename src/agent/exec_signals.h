/* A new program inherits the mask, the ignored signals and the pending ones. They must be the
 * host's own, whether or not that program gets the agent. */
#ifndef AGENT_EXEC_SIGNALS_H
#define AGENT_EXEC_SIGNALS_H

#include "cpu_action.h"

enum { MAX_IGNORED_SIGNALS = 4 };

struct saved_signals {
    uint64_t mask;
    int ignored_count;
    struct {
        int signo;
        struct kernel_action action;
    } ignored[MAX_IGNORED_SIGNALS];
};

/* Call these just before an exec or a spawn, and after one that returns. They are signal-safe,
 * safe in the child of a vfork, and keep errno. The caller is not sampled between them. */
void signals_before_exec(struct saved_signals *saved);
void signals_after_exec(const struct saved_signals *saved);

#endif
