/* Between two samples the program evicts all that a walk needs, and each frame then costs a chain
 * of cache misses. Looking at the frames ahead lets those misses overlap. It changes no result. */
#ifndef RUNTIMES_HOTSPOT_HANDLER_PREFETCH_H
#define RUNTIMES_HOTSPOT_HANDLER_PREFETCH_H

#include "runtimes/hotspot/handler/frame.h"

/* Runs ahead through the frames that are easy to leave, checking nothing, and starts to fetch what
 * stepping out of them will read. Returns the sp at which it stopped. */
uint64_t prefetch_frames(const struct vm *vm, const struct java_frame *first);

/* A compiled frame's size is in its cached entry, so those would miss one after another. This
 * fetches an entry for each word above `sp` that could be a return address. */
void prefetch_entries(const struct vm *vm, uint64_t sp);

#endif
