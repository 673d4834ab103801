/* Runs generated code forward, on copies of the registers and of what it stores, to learn where a
 * frame that is half built or half removed keeps its caller.
 *
 * Conditions are not evaluated. Every path out of a piece of code leads to the same caller, so any
 * will do: each branch goes the other way each time it is met, which also ends loops. Calls are
 * stepped over. */
#ifndef RUNTIMES_HOTSPOT_HANDLER_RUN_H
#define RUNTIMES_HOTSPOT_HANDLER_RUN_H

#include "runtimes/hotspot/handler/frame.h"

enum run_event {
    RUN_NEEDS_FRAME, /* the interpreter is about to use its frame */
    RUN_CALLED,      /* pc is just after a call */
    RUN_LEFT,        /* control left the code: see run_find_caller() */
    RUN_TOO_LONG,    /* the registers are as they were after the last instruction */
    RUN_STUCK        /* every path tried was a dead end */
};

enum { MAX_STORES = 48 };

struct run {
    const struct vm *vm;
    const struct blob *blob;
    const struct java_frame *start;
    unsigned steps_left, paths_left;
    uint64_t first_anchor_sp;
    uint64_t turns[8]; /* a bit for each branch, by a hash of its pc */

    uint64_t pc;
    uint64_t anchor_sp; /* in the thread's anchor */
    struct registers registers;
    struct instruction instruction;
    bool paused;
    bool sp_was_replaced; /* and not just moved by constants */
    unsigned store_count;
    uint64_t stores_known;
    struct {
        uint64_t address, value;
    } stores[MAX_STORES];
};

void run_start(struct run *run, const struct vm *vm, const struct blob *blob,
               const struct java_frame *frame, unsigned max_steps);

/* Runs to the next event. After RUN_LEFT it starts again, by another path. */
enum run_event run_next(struct run *run);

/* A word as the code has left it, or 0. */
uint64_t run_word(const struct run *run, uint64_t address);

bool run_has_stored(const struct run *run, uint64_t address);

/* After RUN_LEFT: fills in the caller, if it is a credible one. */
bool run_find_caller(const struct run *run, struct java_frame *caller);

/* The same, for a frame that now ends at `top`. */
bool run_leave_frame(const struct run *run, uint64_t top, struct java_frame *caller);

static inline uint64_t pushed_by_call(const struct vm *vm)
{
    return vm->layout->cpu.link == REGISTER_UNKNOWN ? WORD : 0;
}

/* Whether a frame's return address could be `pc`. */
bool is_return_address(const struct vm *vm, uint64_t pc);

#endif
