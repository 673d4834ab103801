#include "walk/modules/copied_cfi.h"

#include "walk/modules/cfi_pages.h"

static bool show(struct cfi_source *source, const void *bytes, uint64_t address, uint64_t size)
{
    source->bytes = bytes;
    source->address = address;
    source->size = size;
    return size != 0;
}

static bool fetch_excerpt(struct copied_cfi *cfi, const struct cfi_excerpt *excerpt,
                          uint64_t address)
{
    return excerpt->address && address - excerpt->address < excerpt->size &&
           show(&cfi->source, excerpt->bytes, excerpt->address, excerpt->size);
}

HOT_IN_DECODE static bool fetch_from_module(struct copied_cfi *cfi, uint64_t address)
{
    enum { USUAL_READ = 320 }; /* a group of the table, and more than most FDEs */
    const struct module *module = cfi->module;
    if (!module || address - module->cfi_start >= module->cfi_size)
        return false;
    if (fetch_excerpt(cfi, &module->cfi_header, address) ||
        fetch_excerpt(cfi, &module->first_cies, address))
        return true;
    bool is_loaded = cfi->memory->probed || cfi->memory->method == MEMORY_GUARDED;
    for (uint64_t offset = 0; is_loaded && offset < USUAL_READ; offset += CACHE_LINE)
        __builtin_prefetch((const void *)(address + offset));
    uint64_t page = address - address % MEMORY_PAGE;
    const void *bytes = memory_probe(cfi->memory, address) ? (const void *)page
                                                           : cfi_page(cfi->memory, module, page);
    return bytes && show(&cfi->source, bytes, page, MEMORY_PAGE);
}

HOT_IN_DECODE bool copied_cfi_fetch(struct cfi_source *source, uint64_t address)
{
    struct copied_cfi *cfi = (struct copied_cfi *)source;
    const size_t size = sizeof cfi->blocks[0];
    if (address < cfi->low || address >= cfi->high)
        return false;
    if (fetch_from_module(cfi, address))
        return true;
    uint64_t block = address - address % size;
    unsigned index = cfi->latest ^= cfi->addresses[cfi->latest] != block;
    if (cfi->addresses[index] != block)
        cfi->addresses[index] =
            memory_read_process(cfi->memory, block, cfi->blocks[index], size) ? block : 1;
    return show(source, cfi->blocks[index], block, cfi->addresses[index] == block ? size : 0);
}
