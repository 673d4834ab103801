/* The capture's descriptor, kept where the host can neither close it nor be written to by it. */
#ifndef WRITER_DESCRIPTOR_H
#define WRITER_DESCRIPTOR_H

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/types.h>

struct descriptor {
    int current;
    int original; /* its twin in the host's table, while a new writer starts */
    atomic_bool is_private;
    dev_t device;
    ino_t inode;
};

void descriptor_init(struct descriptor *descriptor);

/* Takes over `fd`, which may be -1, in place of the last one. */
void descriptor_replace(struct descriptor *descriptor, int fd);

/* The descriptor, or -1 if the host has closed it or put another file in its place. */
int descriptor_get(struct descriptor *descriptor);

bool descriptor_is_private(struct descriptor *descriptor);

/* If it must stay in the host's table, gives it a high number. */
void descriptor_move_aside(struct descriptor *descriptor);

/* For a new writer thread: takes the descriptor into a table of its own, if `is_wanted` and the
 * kernel allows. Its creator then calls the second function. */
void descriptor_isolate(struct descriptor *descriptor, bool is_wanted);
void descriptor_close_original(struct descriptor *descriptor);

/* The private table is gone; `fd`, which may be -1, is the capture in the host's table. */
void descriptor_lost(struct descriptor *descriptor, int fd);

/* Whether `fd` is the same file as ours. */
bool descriptor_matches(const struct descriptor *descriptor, int fd);

#endif
