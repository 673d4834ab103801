/* A private copy of the pages that walks have read. Mutations change this, never the host. */
#ifndef FUZZ_HANDLER_IMAGE_H
#define FUZZ_HANDLER_IMAGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { IMAGE_PAGE_SIZE = 4096, IMAGE_MAX_PAGES = 2048, IMAGE_INDEX_SIZE = 2 * IMAGE_MAX_PAGES };

struct image_page {
    uint64_t address;
    uint8_t bytes[IMAGE_PAGE_SIZE];
};

struct image {
    bool grows; /* a page that is missing is copied from this process */
    size_t count;
    uint16_t index[IMAGE_INDEX_SIZE]; /* a page's place plus one, by the hash of its address */
    struct image_page pages[IMAGE_MAX_PAGES];
};

void image_clear(struct image *image, bool grows);

/* False when the image is full, or has the page already. */
bool image_add(struct image *image, const struct image_page *page);

/* The copy of the byte at `address`, followed by the rest of its page; or NULL. */
uint8_t *image_at(struct image *image, uint64_t address);

/* Fits struct sigwalk_reader. */
bool image_read(void *image, uint64_t address, void *buffer, size_t size);

#endif
