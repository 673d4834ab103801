/* Compares walks with the true stack, and keeps the score. */
#ifndef ORACLE_VERDICT_H
#define ORACLE_VERDICT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_DEPTH = 128 };

struct pcs {
    uint64_t pc[MAX_DEPTH]; /* leaf first */
    size_t count;
    size_t sure_count; /* of the frames before the first guess */
    bool is_complete;
};

void verdict_set_up(void);

/* Walks the context with both walkers. */
void verdict_check(void *ucontext, const struct pcs *truth);

/* During a longjmp or a throw, the stack that is about to be resumed is as true as the one being
 * left. So walks that differ are judged only once `resumed` is known; it is NULL for no jump. */
void verdict_settle(const struct pcs *resumed);

uint64_t verdict_count(void);

#endif
