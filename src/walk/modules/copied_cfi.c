#include "walk/modules/copied_cfi.h"

#include "walk/modules/cfi_pages.h"

HOT_IN_DECODE static bool fetch_kept_page(struct copied_cfi *cfi, uint64_t address)
{
    const struct module *module = cfi->module;
    uint64_t page = address - address % MEMORY_PAGE;
    const uint8_t *copy = module && address - module->cfi_start < module->cfi_size
                              ? cfi_page(cfi->memory, module, page)
                              : NULL;
    if (copy) {
        cfi->source.bytes = copy;
        cfi->source.address = page;
        cfi->source.size = MEMORY_PAGE;
    }
    return copy;
}

HOT_IN_DECODE bool copied_cfi_fetch(struct cfi_source *source, uint64_t address)
{
    struct copied_cfi *cfi = (struct copied_cfi *)source;
    const size_t size = sizeof cfi->blocks[0];
    if (address < cfi->low || address >= cfi->high)
        return false;
    if (fetch_kept_page(cfi, address))
        return true;
    uint64_t block = address - address % size;
    unsigned index = cfi->latest ^= cfi->addresses[cfi->latest] != block;
    if (cfi->addresses[index] != block)
        cfi->addresses[index] =
            memory_read_process(cfi->memory, block, cfi->blocks[index], size) ? block : 1;
    source->bytes = cfi->blocks[index];
    source->address = block;
    source->size = cfi->addresses[index] == block ? size : 0;
    return source->size;
}
