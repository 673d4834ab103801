/* What a child tells its parent before it stops itself. */
#ifndef CHILD_STATE_H
#define CHILD_STATE_H

#include "cpu.h"

#include <execinfo.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_DEPTH = 64 };

struct child_state {
    struct cpu_registers registers;
    uint64_t thread_pointer;
    int depth;
    void *pcs[MAX_DEPTH]; /* by libc's backtrace() */
};

static int report_and_stop(const void *left, const void *right)
{
    struct child_state state = {.thread_pointer = (uint64_t)__builtin_thread_pointer()};
    state.depth = backtrace(state.pcs, MAX_DEPTH);
    cpu_capture(&state.registers);
    if (write(STDOUT_FILENO, &state, sizeof state) == sizeof state)
        raise(SIGSTOP);
    return left < right;
}

/* The stack then goes in and out of libc. */
static inline void stop_inside_qsort(void)
{
    char letters[2] = {0};
    qsort(letters, sizeof letters, 1, report_and_stop);
}

#endif
