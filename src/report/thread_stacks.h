/* What `sigwalk stack` prints. */
#ifndef REPORT_THREAD_STACKS_H
#define REPORT_THREAD_STACKS_H

#include "profile/profile.h"

#include <stdio.h>

/* The profile has one sample of each thread, with its state as its only label. */
void print_thread_stacks(FILE *out, const struct profile *profile);

#endif
