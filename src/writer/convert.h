/* Turns a finished capture into a report, in a process that the host can neither wait for nor
 * get SIGCHLD from. One at a time. */
#ifndef WRITER_CONVERT_H
#define WRITER_CONVERT_H

#include <stdbool.h>

/* Runs `program`, the sigwalk command, and deletes the capture if that succeeds. `is_shared` gives
 * other processes time to finish with it first. */
void convert_start(const char *program, const char *capture, const char *format, const char *report,
                   bool is_shared);

/* Reaps the last conversion, if it has ended or `wait` is set. */
void convert_reap(bool wait);

void convert_after_fork(void);

#endif
