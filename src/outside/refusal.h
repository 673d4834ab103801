/* Why a process cannot be sampled from outside, and what to do about it. */
#ifndef OUTSIDE_REFUSAL_H
#define OUTSIDE_REFUSAL_H

#include <stdint.h>

enum { REFUSAL_SIZE = 256 };

/* `error` is as from sigwalk_process_open(). Returns `text`. */
const char *explain_refusal(int32_t pid, int error, char text[REFUSAL_SIZE]);

/* The process that traces one of its threads, or 0. */
int32_t find_tracer(int32_t pid);

#endif
