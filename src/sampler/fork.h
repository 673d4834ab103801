/* Gives the child of a fork a recording of its own. */
#ifndef SAMPLER_FORK_H
#define SAMPLER_FORK_H

#include <sys/types.h>

/* Starting a thread calls malloc, and the host's allocator may hold its lock until its own fork
 * handler has run. So a child of this call gets its writer only after all the handlers. */
pid_t fork_with_late_writer(pid_t (*real_fork)(void));

/* Call it once. */
void follow_forks(void);

#endif
