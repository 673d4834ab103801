/* Between two samples the program evicts all that a walk needs, and each frame then costs a chain
 * of cache misses. Guessing at the frames ahead lets those misses overlap. It changes no result. */
#ifndef SIGWALK_HOTSPOT_PREFETCH_H
#define SIGWALK_HOTSPOT_PREFETCH_H

#include "hotspot/handler/vm.h"

/* Looks through some of the stack from `sp` up. Returns where it stopped. */
uint64_t prefetch_frames(const struct vm *vm, uint64_t sp);

#endif
