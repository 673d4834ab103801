/* One recording, from its start to its end. All but opening and closing is for the writer thread,
 * or for whoever stands in for it; the functions that take nothing are jobs for writer_run(). */
#ifndef SAMPLER_RECORDING_H
#define SAMPLER_RECORDING_H

#include "sampler/sampler.h"

/* Maps the memory and opens the file. `setup` is kept. A forked child calls it again with
 * `is_child`. Returns 0 or a negative errno. */
int recording_open(const struct sampler_setup *setup, bool is_child, char error[OPTION_ERROR_SIZE]);
void recording_close(void);

/* Starts to sample, unless there is a delay to wait for or the recording is paused. */
void recording_begin(void);

/* Does what is due, and returns when to be called again; 0 once the recording's time is up. */
uint64_t recording_tick(void);

int recording_pause(void);
int recording_resume(void);
int recording_flush(void);

/* Ends the stream in case the exec succeeds; the second takes it up again if not. */
int recording_suspend_for_exec(void);
int recording_resume_after_exec(void);

/* Accounts for everything, and ends the stream. -EALREADY if it has ended. */
int recording_end(void);

#endif
