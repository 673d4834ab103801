/* Keeps a writer thread from changing what the host's process may do, or how it ends. For that
 * thread itself. */
#ifndef WRITER_HOST_LIKENESS_H
#define WRITER_HOST_LIKENESS_H

#include <stdbool.h>
#include <stdint.h>

/* Gives up a real-time priority, with which it could hold up the host's own threads. */
void leave_real_time_scheduling(void);

/* Drops each capability that the main thread no longer has. False once it has none left. */
bool follow_host_capabilities(void);

/* Whether the caller's capabilities differ from those of the thread `tid`. For any thread. */
bool capabilities_differ_from(int32_t tid);

/* Once the host has no thread left: ends the process as the main thread ended, unless that was
 * with status 0. The kernel would else report the writer's status, as that of the last thread. */
void end_as_main_thread_did(void);

#endif
