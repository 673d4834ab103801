#include "walk/modules/copied_cfi.h"

bool copied_cfi_fetch(struct cfi_source *source, uint64_t address)
{
    struct copied_cfi *cfi = (struct copied_cfi *)source;
    const size_t size = sizeof cfi->blocks[0];
    if (address < cfi->low || address >= cfi->high)
        return false;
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
