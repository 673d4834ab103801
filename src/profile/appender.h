/* Adds chunks to a finished capture. */
#ifndef PROFILE_APPENDER_H
#define PROFILE_APPENDER_H

#include "capture/write/chunk.h"
#include "profile/profile.h"

struct appender {
    struct chunk chunk;
    const char *path;
    int fd;
    int status; /* 0, or the first error as a negative errno */
};

void appender_open(struct appender *appender, const char *path);

/* Writes the chunk as a dictionary of `process`, or if that is NULL, as from outside. */
void appender_write(struct appender *appender, const struct process *process);

/* Returns false if any step failed. */
bool appender_close(struct appender *appender, GError **error);

#endif
