/* Copies of small objects, fetched together because each read costs a system call. */
#ifndef RUNTIMES_CPYTHON_HANDLER_COPIES_H
#define RUNTIMES_CPYTHON_HANDLER_COPIES_H

#include "runtimes/cpython/handler/vm.h"

enum { COPY_SIZE = 256, MAX_COPIES = 24 };

struct copies {
    struct sigwalk_walk *walk;
    size_t count;
    struct sigwalk_range ranges[MAX_COPIES];
    uint8_t bytes[MAX_COPIES * COPY_SIZE];
};

static inline void copies_begin(struct copies *copies, struct sigwalk_walk *walk)
{
    copies->walk = walk;
    copies->count = 0;
}

/* Asks for the first bytes of an object. After the last, call copies_fetch(). */
void copies_want(struct copies *copies, uint64_t address);
void copies_fetch(struct copies *copies);

/* As sigwalk_read(), but from the copies if they have it. */
bool copies_read(const struct copies *copies, uint64_t address, void *buffer, size_t size);

#endif
