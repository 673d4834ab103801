/* The sampler's controls that <sigwalk/sampler.h> does not offer. */
#ifndef SAMPLER_SAMPLER_H
#define SAMPLER_SAMPLER_H

#include "writer/setup.h"

/* Returns 0, or a negative errno with one line in `error`. */
int sampler_start(const struct recording_setup *setup, char error[OPTION_ERROR_SIZE]);

/* False in a child that was made behind libc's back, or by vfork. */
bool sampler_is_running(void);

/* Those of the latest recording. */
const struct options *sampler_options(void);

bool sampler_caller_is_writer(void);

/* Gives a thread a longer name than the kernel's 15 bytes. False if it is not known yet. */
bool sampler_name_thread(int32_t tid, const char *name);

/* Adds a warning to the capture, for reports to show. Repeats are ignored. */
void sampler_note(const char *text);

/* Has the handler call `hook` after each sample, on a private stack of 256 KiB. */
void sampler_set_hook(void (*hook)(const void *ucontext, int32_t tid));

#endif
