/* Ends the writer thread for the length of a call that needs the host's threads alone. */
#ifndef SAMPLER_WRITER_PAUSE_H
#define SAMPLER_WRITER_PAUSE_H

#include <stdbool.h>

/* If the first returns true, the second must follow. Both keep errno. */
bool writer_pause_begin(void);
void writer_pause_end(void);

/* Whether the writer thread may be allowed a call that the caller is not, or the reverse. */
bool writer_has_other_rights(void);

/* Whether the caller could open the capture by its name. */
bool can_open_capture(void);

/* With the control lock held: a copy of the writer's private descriptor, or -1. */
int copy_writers_descriptor(void);

#endif
