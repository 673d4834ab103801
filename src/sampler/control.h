/* What sampler.c shares with the files that follow the process's life. */
#ifndef SAMPLER_CONTROL_H
#define SAMPLER_CONTROL_H

#include <stdbool.h>
#include <stdint.h>

/* Serialises starting and stopping the recording and its writer. While it is held, the caller
 * can be neither cancelled nor interrupted by a handler of the host's. */
void control_lock(void);
void control_unlock(void);

/* With the lock held. Returns 0 or a negative errno. */
int control_start_writer(void);

/* In a forked child: starts its own recording, if its parent had one. */
void control_after_fork(void);

/* Follows fork and exit from now on. */
void watch_process(void);

/* How long a host waits for a writer that may be stalled. */
#define HOST_PATIENCE_NS UINT64_C(5000000000)

#endif
