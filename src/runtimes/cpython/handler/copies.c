#include "runtimes/cpython/handler/copies.h"

enum { SMALLEST_PAGE = 4096 };

_Static_assert((int)MAX_COPIES <= (int)SIGWALK_MAX_RANGES, "one call must fetch them all");

void copies_want(struct copies *copies, uint64_t address)
{
    for (size_t i = 0; i < copies->count; i++)
        if (copies->ranges[i].start == address)
            return;
    /* The object may be shorter, and the next page unmapped. */
    uint64_t in_page = SMALLEST_PAGE - address % SMALLEST_PAGE;
    if (copies->count < MAX_COPIES)
        copies->ranges[copies->count++] =
            (struct sigwalk_range){address, address + (in_page < COPY_SIZE ? in_page : COPY_SIZE)};
}

void copies_fetch(struct copies *copies)
{
    copies->count = sigwalk_read_ranges(copies->walk, copies->ranges, copies->count, copies->bytes);
}

bool copies_read(const struct copies *copies, uint64_t address, void *buffer, size_t size)
{
    const uint8_t *copy = copies->bytes;
    for (size_t i = 0; i < copies->count; i++) {
        uint64_t offset = address - copies->ranges[i].start;
        uint64_t length = copies->ranges[i].end - copies->ranges[i].start;
        if (offset < length && size <= length - offset) {
            memcpy(buffer, copy + offset, size);
            return true;
        }
        copy += length;
    }
    return sigwalk_read(copies->walk, address, buffer, size);
}
