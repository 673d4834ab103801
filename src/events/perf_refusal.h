/* Why the kernel has refused a perf event, and what to do about it. `problem` is an errno. */
#ifndef EVENTS_PERF_REFUSAL_H
#define EVENTS_PERF_REFUSAL_H

#include "options/event_types.h"
#include "options/options.h"

void explain_perf_refusal(const struct event_type *event, int problem,
                          char error[OPTION_ERROR_SIZE]);

/* Else it explains why not. */
bool kernel_frames_are_allowed(char error[OPTION_ERROR_SIZE]);

/* For an event that was to give kernel frames. Returns `error`. */
const char *explain_kernel_refusal(int problem, char error[OPTION_ERROR_SIZE]);

#endif
