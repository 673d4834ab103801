/* The sampler's side of a recording that `sigwalk record` collects. */
#ifndef SAMPLER_COLLECTED_H
#define SAMPLER_COLLECTED_H

#include "writer/arena_client.h"

#include <stdbool.h>

/* Whether the present recording is one. */
bool is_collected(void);

/* Whether it is one, and its collector wants no more. */
bool collected_has_stopped(void);

/* Before a start: false if the collector at this address cannot be reached. */
bool collected_connect(const char *address);

/* Has the collector look at a module's file now, and waits a little for that. */
void collected_show_module(uint32_t module);

/* For announcing programs and reporting problems. */
struct arena_client *collected_arena(void);

/* Whether the collector could sample a child from outside: it must know it by the same pid. */
bool collected_can_observe(void);

/* Opens a channel that counts the process's CPU time from `cpu_ns`. `counts_start_up` has readers
 * show the time before that too. False if there is none to be had. */
bool collected_open_channel(bool is_forked, uint64_t cpu_ns, bool counts_start_up);

#endif
