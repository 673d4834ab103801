/* What the runtime holds for the thread being walked. */
#ifndef RUNTIMES_GO_HANDLER_THREAD_H
#define RUNTIMES_GO_HANDLER_THREAD_H

#include "runtimes/go/handler/program.h"

/* A thread runs a goroutine on the goroutine's stack, and the runtime and C on its system stack. */
struct go_thread {
    uint64_t goroutine;         /* 0 when it has none */
    struct sigwalk_range stack; /* the goroutine's */
    /* Where each stack was last left. Each pair of a call to C and a callback moves both. */
    uint64_t goroutine_sp, system_sp;
    uint64_t vdso_sp, vdso_pc; /* of the caller, during a call to the vDSO */
};

/* `g` is what the goroutine register held, or 0. False if this is no thread of the runtime's. */
bool go_thread_read(const struct go_view *view, uint64_t g, struct go_thread *thread);

static inline bool on_goroutine_stack(const struct go_thread *thread, uint64_t sp)
{
    return sp >= thread->stack.start && sp < thread->stack.end;
}

#endif
