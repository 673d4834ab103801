#ifndef EVENTS_PERF_PROBE_H
#define EVENTS_PERF_PROBE_H

/* Whether a thread that has SIGTRAP blocked survives a perf event's. Linux forced the signal
 * through until 5.19, and some older kernels have the fix. Finding out takes a child process.
 * Returns 0 if it survives, -ENOTSUP if not, and another negative errno if there is no telling. */
int probe_blocked_perf_trap(void);

#endif
