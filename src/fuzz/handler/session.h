/* What each signal does under `sigwalk fuzz`. */
#ifndef FUZZ_HANDLER_SESSION_H
#define FUZZ_HANDLER_SESSION_H

#include "fuzz/handler/mutator.h"
#include "fuzz/handler/task.h"
#include "fuzz/tally.h"

/* Threads that can fuzz at once. A signal that finds no workspace free is only sampled. */
enum { WORKSPACE_COUNT = 16 };

/* Mapped between guard pages, with TRIAL_MAX_FRAMES frames before the second. */
struct workspace {
    struct task task;
    _Atomic int32_t owner; /* the pid while in use, so that a fork's child finds it free */
    uint64_t random;
    uint64_t stops[STOP_REASON_COUNT];
    struct sigwalk_frame *frames_end;
    struct mutator mutator;
};

struct fuzz_session {
    struct tally *tally;
    uint64_t seed, mutations;
    struct workspace *workspaces[WORKSPACE_COUNT];
};

extern struct fuzz_session fuzz_session;

/* Hooks for the sampler. The second runs the case in the first workspace. */
void fuzz_on_sample(const void *ucontext, int32_t tid);
void fuzz_replay(const void *ucontext, int32_t tid);

#endif
