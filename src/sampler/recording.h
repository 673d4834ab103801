/* The states of one recording, from its start to its end. All but opening and closing is for the
 * writer thread, or for whoever stands in for it. Those that return int are jobs for writer_run().
 */
#ifndef SAMPLER_RECORDING_H
#define SAMPLER_RECORDING_H

#include "options/options.h"

/* Sampling goes on while none of these holds it back. */
enum hold { NOT_BEGUN = 1, DELAYED = 2, PAUSED = 4, IN_EXEC = 8, ENDED = 16 };

/* Maps the memory and opens the file. A forked child calls it again with `is_child`. Returns 0 or
 * a negative errno. */
int recording_open(bool is_child, char error[OPTION_ERROR_SIZE]);
void recording_close(void);

void recording_lift_hold(enum hold hold);

int recording_pause(void);
int recording_resume(void);
int recording_flush(void);

/* Ends the stream in case the exec succeeds; the second takes it up again if no thread is in
 * the middle of one any more. */
int recording_suspend_for_exec(void);
int recording_resume_after_exec(void);

/* Accounts for everything, and ends the stream. -EALREADY if it has ended. */
int recording_end(void);

#endif
