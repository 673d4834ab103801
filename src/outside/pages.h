/* Another process's memory. A walk reads many words from few pages, so it copies whole pages. */
#ifndef OUTSIDE_PAGES_H
#define OUTSIDE_PAGES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { COPIED_PAGE = 4096, PAGE_COPIES = 256 };

/* Starts as zero, but for `fd`. */
struct pages {
    int fd;         /* its `mem`, which keeps to one program even if the pid is used again */
    uint64_t round; /* copies from earlier rounds are out of date */
    struct {
        uint64_t address, round;
        bool is_readable;
    } tags[PAGE_COPIES];
    uint8_t copies[PAGE_COPIES][COPIED_PAGE];
};

static inline void pages_forget(struct pages *pages)
{
    pages->round++;
}

bool pages_read(struct pages *pages, uint64_t address, void *buffer, size_t size);

/* False once the process has called exec or ended. A vfork child's exec goes unnoticed. */
bool pages_exist(const struct pages *pages);

#endif
