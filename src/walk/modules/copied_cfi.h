/* A source of CFI that reads anywhere in a process, with every read checked. */
#ifndef WALK_MODULES_COPIED_CFI_H
#define WALK_MODULES_COPIED_CFI_H

#include "walk/cfi/cfi.h"
#include "walk/memory/memory.h"

struct module;

struct copied_cfi {
    struct cfi_source source;
    struct memory *memory;
    const struct module *module; /* if not NULL, the pages of its CFI are kept */
    uint64_t low, high;          /* it starts no read outside these */
    /* Two blocks, since the decoder goes back and forth between an FDE and its CIE. */
    uint64_t addresses[2];
    unsigned latest;
    uint8_t blocks[2][128];
};

bool copied_cfi_fetch(struct cfi_source *source, uint64_t address);

static inline void copied_cfi_init(struct copied_cfi *cfi, struct memory *memory, uint32_t budget)
{
    cfi->source = (struct cfi_source){NULL, 0, 0, copied_cfi_fetch, budget};
    cfi->memory = memory;
    cfi->module = NULL;
    cfi->addresses[0] = cfi->addresses[1] = 1;
    cfi->latest = 0;
    cfi->low = 0;
    cfi->high = UINT64_MAX;
}

#endif
