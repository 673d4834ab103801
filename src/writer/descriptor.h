/* The capture's descriptor, kept where the host can neither close it nor be written to by it. */
#ifndef WRITER_DESCRIPTOR_H
#define WRITER_DESCRIPTOR_H

#include <stdbool.h>
#include <stdint.h>

/* Takes over `fd`, which may be -1, in place of the last one. */
void descriptor_replace(int fd);

/* The descriptor, or -1 if the host has closed it or put another file in its place. */
int descriptor_get(void);

bool descriptor_is_private(void);

/* If it must stay in the host's table, gives it a high number. */
void descriptor_move_aside(void);

/* For a new writer thread: takes the descriptor into a table of its own, if `is_wanted` and the
 * kernel allows. Its creator then calls the second function. */
void descriptor_isolate(bool is_wanted);
void descriptor_close_original(void);

/* The private table is gone; `fd`, which may be -1, is the capture in the host's table. */
void descriptor_lost(int fd);

/* Whether `fd` is the same file as ours. */
bool descriptor_matches(int fd);

#endif
