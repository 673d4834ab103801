#include "outside/pages.h"

#include "os/handler/hash.h"

#include <string.h>
#include <unistd.h>

static const uint8_t *copy_of(struct pages *pages, uint64_t page)
{
    size_t index = hash_step(0, page / COPIED_PAGE) % PAGE_COPIES;
    if (pages->tags[index].address != page || pages->tags[index].round != pages->round) {
        pages->tags[index].address = page;
        pages->tags[index].round = pages->round;
        pages->tags[index].is_readable =
            pread(pages->fd, pages->copies[index], COPIED_PAGE, (off_t)page) == COPIED_PAGE;
    }
    return pages->tags[index].is_readable ? pages->copies[index] : NULL;
}

bool pages_read(struct pages *pages, uint64_t address, void *buffer, size_t size)
{
    const uint64_t user_end = UINT64_C(1) << 56;
    if (address < COPIED_PAGE || address >= user_end || size >= user_end)
        return false;
    for (size_t done = 0, part; done < size; done += part) {
        size_t offset = (address + done) % COPIED_PAGE;
        const uint8_t *copy = copy_of(pages, address + done - offset);
        if (!copy)
            return false;
        part = size - done < COPIED_PAGE - offset ? size - done : COPIED_PAGE - offset;
        memcpy((uint8_t *)buffer + done, copy + offset, part);
    }
    return true;
}

/* Reading an unmapped address is an error while the memory exists, and gives no bytes after. */
bool pages_exist(const struct pages *pages)
{
    char byte;
    return pread(pages->fd, &byte, 1, 0) != 0;
}
