/* What another process has mapped, from the text of its `maps`. */
#ifndef OUTSIDE_MAPS_H
#define OUTSIDE_MAPS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct mapped_range {
    uint64_t start, end, offset, inode;
    bool is_writable, is_code;
    const char *path; /* as the kernel gives it; empty for anonymous memory */
};

/* Starts as zero. */
struct maps {
    char *text;
    struct mapped_range *ranges; /* in order */
    size_t count;
};

/* Replaces the contents, and takes `text`, which may be NULL. */
void maps_parse(struct maps *maps, char *text);
void maps_release(struct maps *maps);

/* NULL if nothing is mapped there. */
const struct mapped_range *maps_find(const struct maps *maps, uint64_t address);

/* The first range of the file that may have been loaded around `range`, or NULL. */
const struct mapped_range *maps_file_start(const struct maps *maps,
                                           const struct mapped_range *range);

#endif
