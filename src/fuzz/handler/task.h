/* Runs code in a task that shares this process's memory but has its own signal handlers, stack and
 * clocks. The calling thread waits. So a fault or a hang ends the task alone, the host's handlers
 * stay as they are, and the time is not charged to the thread that is being sampled. */
#ifndef FUZZ_HANDLER_TASK_H
#define FUZZ_HANDLER_TASK_H

#include "fuzz/handler/trial.h"

#include <signal.h>

enum { TASK_STACK_SIZE = 256 << 10, TASK_SIGNAL_STACK_SIZE = 64 << 10 };

/* The stack comes first: map a guard page below it. */
struct task {
    _Alignas(16) char stack[TASK_STACK_SIZE];
    char signal_stack[TASK_SIGNAL_STACK_SIZE];
    /* libc's own. A wrapper would note the task's handlers as the host's. */
    int (*set_action)(int, const struct sigaction *, struct sigaction *);
    enum verdict (*body)(void *argument);
    void *argument;
    volatile uint64_t progress; /* the body raises this to show that it has not hung */
    uint64_t progress_seen[2];  /* at the last tick of each clock */
    volatile enum verdict verdict;
    volatile int signal; /* of a fault */
};

/* Returns the verdict, or a negative errno when the kernel gives no task. */
int task_run(struct task *task, enum verdict (*body)(void *), void *argument);

#endif
