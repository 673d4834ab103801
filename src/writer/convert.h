/* Turns a finished capture into a report, in a process that the host can neither wait for nor
 * get SIGCHLD from. */
#ifndef WRITER_CONVERT_H
#define WRITER_CONVERT_H

#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>

enum { CONVERTER_STACK_SIZE = 16384, MAX_CONVERTERS = 8 };

/* Starts as zero. */
struct converter {
    atomic_int supervisor; /* its pid, or 0 */
    const char *format;
    bool is_shared;
    char program[PATH_MAX], capture[PATH_MAX], report[PATH_MAX];
    _Alignas(16) char stacks[2][CONVERTER_STACK_SIZE];
};

/* Runs `program`, the sigwalk command, and deletes the capture if that succeeds. `is_shared` gives
 * other processes time to finish with it first. It waits only if every converter is busy. */
void convert_start(struct converter jobs[MAX_CONVERTERS], const char *program, const char *capture,
                   const char *format, const char *report, bool is_shared);

/* Reaps the conversions that have ended, or with `wait`, all. */
void convert_reap(struct converter jobs[MAX_CONVERTERS], bool wait);

#endif
