/* Once the main thread has ended, the process must end with the host's last thread. It cannot be
 * the writer that runs the exit handlers: the host's descriptors are not in its table. */
#ifndef SAMPLER_LAST_THREAD_H
#define SAMPLER_LAST_THREAD_H

#include <stdbool.h>

/* A thread calls these after it has registered, and after it has left the registry. */
void last_thread_notice_start(void);
void last_thread_notice_end(bool is_main);

void last_thread_after_fork(void);

#endif
