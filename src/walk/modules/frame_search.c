/* Finds .eh_frame in memory, for a module with no .eh_frame_hdr whose file is gone. Linkers put it
 * at the end of a segment that is not writable, with at most the C++ exception tables after it. */
#include "walk/modules/copied_cfi.h"
#include "walk/modules/modules.h"

enum { MAX_TAIL = 1 << 20, MAX_RECORD = 16 << 10, MAX_CIES = 64 };

struct frame_search {
    struct copied_cfi cfi;
    const struct module *module;
    uint64_t low; /* the start of the segment */
};

/* If an FDE for the module's code is at `address`, gives its CIE and sets where it ends. Else 0. */
static uint64_t cie_of_entry(struct frame_search *search, uint64_t address, uint64_t *end)
{
    const struct module *module = search->module;
    struct cfi_entry entry;
    uint32_t head[2]; /* the length, and the distance back to the CIE */
    *end = address;
    bool is_entry =
        memory_read_process(search->cfi.memory, address, head, sizeof head) && head[0] >= 12 &&
        head[0] < MAX_RECORD && head[0] % 4 == 0 && head[1] >= 16 && head[1] % 4 == 0 &&
        head[1] <= address + 4 - search->low &&
        cfi_next_entry(&search->cfi.source, &module->tables, end, &entry) == CFI_OK &&
        range_holds(module->code_start, module->code_size, entry.start, entry.end - entry.start);
    return is_entry ? address + 4 - head[1] : 0;
}

/* Looks back from `high` for the last FDE. Gives its CIE, or 0. */
static uint64_t find_last(struct frame_search *search, uint64_t high, uint64_t reach, uint64_t *end)
{
    uint64_t cie = 0;
    for (uint64_t at = (high & ~3ULL) - 16; !cie && at >= search->low && high - at < reach; at -= 4)
        cie = cie_of_entry(search, at, end);
    return cie;
}

static bool search_segment(struct memory *memory, struct module *module, uint64_t low,
                           uint64_t high)
{
    struct frame_search search = {.module = module, .low = low};
    copied_cfi_init(&search.cfi, memory, UINT32_MAX);
    uint64_t end = 0, start = find_last(&search, high, MAX_TAIL, &end);
    if (!start)
        return false;
    /* An FDE that ends where a CIE starts leads to an earlier one. */
    for (unsigned count = 0; count < MAX_CIES; count++) {
        uint64_t its_end = 0, cie = find_last(&search, start, MAX_RECORD, &its_end);
        if (!cie || its_end != start)
            break;
        start = cie;
    }
    module->cfi_start = module->tables.frames = start;
    module->cfi_size = end - start;
    module->tables.frames_end = end;
    return true;
}

void elf_search_frames(struct memory *memory, struct module *module)
{
    Elf64_Phdr segment;
    for (size_t i = module->file.segment_count; i-- > 0;) {
        if (!elf_read_segment(memory, &module->file, i, &segment) || segment.p_type != PT_LOAD ||
            segment.p_flags & PF_W)
            continue;
        uint64_t low = module->info.bias + segment.p_vaddr;
        if (search_segment(memory, module, low, low + segment.p_filesz))
            return;
    }
}
