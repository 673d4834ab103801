/* Serialises starting and stopping a recording and its writer. */
#ifndef SAMPLER_CONTROL_H
#define SAMPLER_CONTROL_H

#include <stdbool.h>
#include <stdint.h>

/* While the lock is held, the caller can be neither cancelled nor interrupted by a handler of the
 * host's. It is taken before the writer's job slot, and that before the registry's lock. */
void control_lock(void);
void control_unlock(void);

/* Whether this very process is being recorded. */
bool control_is_running(void);

/* With the lock held. False if there is no memory. */
bool control_mark_running(void);

/* A collected recording has a writer thread only for what else that does: see schedule.h. */
bool control_needs_writer(void);

/* With the lock held. Returns 0 or a negative errno. */
int control_start_writer(void);

/* With the lock held, once the recording has ended. `converts` writes the report that it was
 * asked for. */
void control_close(bool converts);

/* How long a host waits for a writer that may be stalled. */
#define HOST_PATIENCE_NS UINT64_C(5000000000)

#endif
