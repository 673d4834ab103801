/* Finds the PyThreadStates of the thread being walked: one for each interpreter that it is in. */
#ifndef RUNTIMES_CPYTHON_HANDLER_THREAD_H
#define RUNTIMES_CPYTHON_HANDLER_THREAD_H

#include "runtimes/cpython/handler/vm.h"

struct python_thread {
    uint64_t address;
    uint64_t top; /* as in struct walk_state */
    struct sigwalk_range free_data;
};

/* Starts as zero. */
struct thread_search {
    bool has_begun;
    uint64_t next_interpreter, next_thread;
};

/* False when there are no more. */
bool thread_find_next(const struct vm *vm, struct thread_search *search,
                      struct python_thread *thread);

/* A short cut: the one that was last remembered, if it still belongs to this thread. */
bool thread_recall(const struct vm *vm, struct python_thread *thread);
void thread_remember(const struct vm *vm, const struct python_thread *thread);

#endif
