/* Rows from a module's .debug_frame: see walk/debug_frames.h. */
#include "walk/cfi/cfi_scanner.h"
#include "walk/debug_frames.h"
#include "walk/step/code.h"

void walk_use_frame_index(uint32_t module, const struct frame_index *index)
{
    struct module *known = (struct module *)module_by_id(module);
    if (!known)
        return;
    known->debug_frames = (uint64_t)index;
    rule_forget_guesses();
}

static uint64_t word_at(struct cfi_source *source, uint64_t address)
{
    struct cfi_scanner scanner = {source, address, UINT64_MAX, false};
    return scanner_unsigned(&scanner, 8);
}

bool code_find_indexed_row(struct module_cfi *cfi, uint64_t pc)
{
    static const struct cfi_tables no_bases;
    const size_t item_size = sizeof(struct frame_index_item);
    struct cfi_source *source = &cfi->bytes.source;
    uint64_t index = cfi->module->debug_frames, item = index + sizeof(struct frame_index);
    if (!index || cfi->module->is_go || cfi->walk->memory.process)
        return false;
    copied_cfi_init(&cfi->bytes, &cfi->walk->memory, cfi->walk->budget);
    cfi->bytes.low = index;
    cfi->bytes.high = index + MAX_FRAME_INDEX_SIZE;
    for (uint64_t count = word_at(source, index); count > 1; count -= count / 2)
        item += word_at(source, item + count / 2 * item_size) <= pc ? count / 2 * item_size : 0;
    uint64_t entry = index + word_at(source, item + offsetof(struct frame_index_item, offset));
    bool is_found = cfi_read_entry(source, &no_bases, entry, pc, &cfi->entry) == CFI_OK &&
                    cfi_decode_row(source, &no_bases, &cfi->entry, pc, &cfi->row) == CFI_OK;
    cfi->walk->budget = source->budget;
    return is_found;
}
