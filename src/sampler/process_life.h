/* Keeps the recording right across fork, exec and exit. */
#ifndef SAMPLER_PROCESS_LIFE_H
#define SAMPLER_PROCESS_LIFE_H

/* Follows fork and exit from now on. */
void watch_process(void);

/* For the libc wrappers. They are signal-safe, and do nothing in the child of a vfork. */
void sampler_before_exit(void);
void sampler_before_exec(void);
void sampler_after_failed_exec(void);

#endif
