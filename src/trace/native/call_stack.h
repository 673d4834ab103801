/* Follows one call of the root from the instructions that it runs, and counts them. */
#ifndef TRACE_NATIVE_CALL_STACK_H
#define TRACE_NATIVE_CALL_STACK_H

#include "cpu_step.h"
#include "trace/native/tally.h"

struct open_call {
    uint64_t slot; /* of the return address, which a tail call shares with its caller */
    uint64_t function;
    site_id context;
    bool in_linkage; /* in a PLT entry or the lazy binder, with the function still to come */
};

struct call_stack {
    size_t depth; /* 0 once the root has been left */
    bool was_too_deep;
    struct open_call calls[MAX_TRACE_DEPTH];
};

void call_stack_enter(struct call_stack *stack, struct tally *tally, int32_t tid, uint64_t root,
                      uint64_t sp);
void call_stack_follow(struct call_stack *stack, struct tally *tally, const struct cpu_step *step);

#endif
