/* The sampler's controls that <sigwalk/sampler.h> does not offer. */
#ifndef SAMPLER_SAMPLER_H
#define SAMPLER_SAMPLER_H

#include "options/options.h"

#include <sigwalk/sampler.h>

struct sampler_setup {
    struct options options;
    void (*callback)(const struct sigwalk_sample *sample, void *data);
    void *callback_data;
    bool private_descriptors; /* keep the writer's files out of the host's table */
    bool counts_start_up;     /* the CPU time used before the start belongs in the profile */
    const char *converter;    /* the sigwalk command, to write reports with; kept; may be NULL */
    uint64_t hidden_start, hidden_end; /* code whose frames are left out of stacks */
};

/* Returns 0, or a negative errno with one line in `error`. */
int sampler_start(const struct sampler_setup *setup, char error[OPTION_ERROR_SIZE]);

/* False in a child that was made behind libc's back, or by vfork. */
bool sampler_is_running(void);

/* Gives a thread a longer name than the kernel's 15 bytes. False if it is not known yet. */
bool sampler_name_thread(int32_t tid, const char *name);

/* Adds a warning to the capture, for reports to show. Repeats are ignored. */
void sampler_note(const char *text);

/* Has the handler call `hook` after each sample, on a private stack of 256 KiB. */
void sampler_set_hook(void (*hook)(const void *ucontext, int32_t tid));

/* For the libc wrappers. They are signal-safe, and do nothing in the child of a vfork. */
void sampler_before_exit(void);
void sampler_before_exec(void);
void sampler_after_failed_exec(void);

/* Whether the caller's capabilities differ from the writer thread's. */
bool sampler_writer_has_other_rights(void);

/* Ends the writer thread for a call that needs the host's threads alone. If it returns true,
 * sampler_step_back() must follow. */
bool sampler_step_aside(void);
void sampler_step_back(void);

#endif
