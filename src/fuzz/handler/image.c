#include "fuzz/handler/image.h"

#include "walk/walker.h"

#include <string.h>

void image_clear(struct image *image, bool grows)
{
    image->grows = grows;
    image->count = 0;
    memset(image->index, 0, sizeof image->index);
}

/* The index is never more than half full, so this ends. */
static uint16_t *index_entry(struct image *image, uint64_t address)
{
    for (uint64_t hash = address * 0x9e3779b97f4a7c15 >> 40;; hash++) {
        uint16_t *entry = &image->index[hash % IMAGE_INDEX_SIZE];
        if (!*entry || image->pages[*entry - 1].address == address)
            return entry;
    }
}

uint8_t *image_at(struct image *image, uint64_t address)
{
    uint64_t offset = address % IMAGE_PAGE_SIZE, start = address - offset;
    uint16_t *entry = index_entry(image, start);
    if (!*entry) {
        struct image_page *page = &image->pages[image->count];
        if (!image->grows || image->count == IMAGE_MAX_PAGES ||
            !walk_copy(start, page->bytes, IMAGE_PAGE_SIZE))
            return NULL;
        page->address = start;
        *entry = (uint16_t)++image->count;
    }
    return image->pages[*entry - 1].bytes + offset;
}

bool image_add(struct image *image, const struct image_page *page)
{
    uint16_t *entry = index_entry(image, page->address);
    if (*entry || image->count == IMAGE_MAX_PAGES)
        return false;
    memcpy(&image->pages[image->count], page, sizeof *page);
    *entry = (uint16_t)++image->count;
    return true;
}

bool image_read(void *image, uint64_t address, void *buffer, size_t size)
{
    for (uint8_t *to = buffer; size;) {
        const uint8_t *from = image_at(image, address);
        if (!from)
            return false;
        size_t room = IMAGE_PAGE_SIZE - address % IMAGE_PAGE_SIZE, part = size < room ? size : room;
        memcpy(to, from, part);
        to += part;
        address += part;
        size -= part;
    }
    return true;
}
