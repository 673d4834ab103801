/* The walker's own copies of pages of CFI. The host may protect or unmap the originals at any
 * moment, so they can be read only through the kernel, which is too slow to do for each new pc. */
#ifndef WALK_MODULES_CFI_PAGES_H
#define WALK_MODULES_CFI_PAGES_H

#include "walk/modules/modules.h"

/* The copy of the page of the module that starts at `page`, which is made now if need be. NULL if
 * the page cannot be read, or there is no room. */
const uint8_t *cfi_page(struct memory *memory, const struct module *module, uint64_t page);

#endif
