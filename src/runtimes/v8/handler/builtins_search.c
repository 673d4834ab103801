/* No exported symbol leads to the builtins in every version. But their two tables are so long, and
 * their code is so large, that a few hundred probes of the module find all three. */
#include "runtimes/v8/handler/builtins.h"

#include <elf.h>
#include <string.h>

enum {
    MAX_SEGMENTS = 64,
    FEWEST_BUILTINS = 2000,
    PROBE_SIZE = 256,
    PROBED_ENTRIES = 6,
    TABLE_STRIDE = 20 << 10,
    CODE_STRIDE = 512 << 10,
    CODE_ALIGNMENT = 4096
};

struct description {
    uint64_t name, kind, data;
};

static bool is_description(const struct v8_view *view, const struct description *entry)
{
    return is_within(view->engine->module_range, entry->name) && entry->kind < 16;
}

static bool is_named(const struct v8_view *view, const struct description *entry)
{
    static const char first[] = "DeoptimizationEntry_Eager";
    char name[sizeof first];
    return sigwalk_read(view->walk, entry->name, name, sizeof name) &&
           memcmp(name, first, sizeof name) == 0;
}

/* Goes back from an entry to the first. That and the second are of one kind, and the third is of
 * another, which saves reading most names. */
static uint64_t first_description(const struct v8_view *view, uint64_t address)
{
    struct description entry;
    uint64_t second = UINT64_MAX, third = UINT64_MAX;
    for (size_t i = 0;
         i < MAX_BUILTINS && sigwalk_read(view->walk, address, &entry, sizeof entry) &&
         is_description(view, &entry);
         i++, address -= sizeof entry) {
        if ((i < 2 || (entry.kind == second && entry.kind != third)) && is_named(view, &entry))
            return address;
        third = second;
        second = entry.kind;
    }
    return 0;
}

static uint64_t probe_descriptions(const struct v8_view *view, uint64_t address,
                                   const uint8_t *bytes)
{
    for (size_t shift = 0; shift < BUILTIN_DESCRIPTION_SIZE; shift += V8_WORD) {
        struct description entries[PROBED_ENTRIES];
        memcpy(entries, bytes + shift, sizeof entries);
        size_t count = 0;
        while (count < PROBED_ENTRIES && is_description(view, &entries[count]))
            count++;
        uint64_t first = count == PROBED_ENTRIES ? first_description(view, address + shift) : 0;
        if (first)
            return first;
    }
    return 0;
}

static bool follows(struct builtin_extent before, struct builtin_extent after)
{
    uint64_t end = (uint64_t)before.start + before.size;
    return before.size && after.size && after.start % 32 == 0 && after.start > end &&
           after.start <= end + 64;
}

static struct builtin_extent extent_at(const struct v8_view *view, uint64_t address)
{
    struct builtin_extent extent;
    return sigwalk_read(view->walk, address, &extent, sizeof extent) ? extent
                                                                     : (struct builtin_extent){0};
}

/* Copies the table that holds the entry at `address`. Returns its length, or 0. */
static uint32_t copy_extents(const struct v8_view *view, uint64_t address)
{
    struct builtin_extent *extents = view->engine->builtins.extents;
    size_t size = view->layout->builtin_entry_size;
    extents[0] = extent_at(view, address);
    for (size_t i = 0; extents[0].start; i++) {
        struct builtin_extent before = extent_at(view, address -= size);
        if (i == MAX_BUILTINS || !follows(before, extents[0]))
            return 0;
        extents[0] = before;
    }
    for (uint32_t count = 1; count < MAX_BUILTINS; count++) {
        extents[count] = extent_at(view, address + count * size);
        if (!follows(extents[count - 1], extents[count]))
            return count >= FEWEST_BUILTINS ? count : 0;
    }
    return 0;
}

static uint32_t probe_extents(const struct v8_view *view, uint64_t address, const uint8_t *bytes)
{
    size_t size = view->layout->builtin_entry_size;
    for (size_t shift = 0; shift < size; shift += sizeof(uint32_t)) {
        struct builtin_extent entries[PROBED_ENTRIES];
        size_t count = 0;
        do
            memcpy(&entries[count], bytes + shift + count * size, sizeof *entries);
        while ((!count || follows(entries[count - 1], entries[count])) && ++count < PROBED_ENTRIES);
        uint32_t length = count == PROBED_ENTRIES ? copy_extents(view, address + shift) : 0;
        if (length)
            return length;
    }
    return 0;
}

static void search_tables(const struct v8_view *view, struct sigwalk_range segment)
{
    struct v8_builtins *builtins = &view->engine->builtins;
    uint8_t bytes[PROBE_SIZE];
    for (uint64_t address = (segment.start + PROBE_SIZE - 1) / PROBE_SIZE * PROBE_SIZE;
         address < segment.end && !(builtins->descriptions && builtins->count) &&
         sigwalk_read(view->walk, address, bytes, sizeof bytes);
         address += TABLE_STRIDE) {
        if (!builtins->descriptions)
            builtins->descriptions = probe_descriptions(view, address, bytes);
        if (!builtins->count)
            builtins->count = probe_extents(view, address, bytes);
    }
}

static bool lacks_unwind_table(const struct v8_view *view, uint64_t pc)
{
    struct sigwalk_range piece;
    return !sigwalk_find_code(view->walk, pc, &piece);
}

static uint64_t search_code(const struct v8_view *view, struct sigwalk_range segment)
{
    for (uint64_t probe = segment.start / CODE_ALIGNMENT * CODE_ALIGNMENT;
         probe + CODE_STRIDE < segment.end; probe += CODE_STRIDE) {
        if (!lacks_unwind_table(view, probe) || !lacks_unwind_table(view, probe + CODE_STRIDE))
            continue;
        for (uint64_t back = 0; back < CODE_STRIDE; back += CODE_ALIGNMENT)
            if (v8_builtins_start_at(view, probe - back))
                return probe - back;
    }
    return 0;
}

/* Gives the loaded segments that hold code, or the others; the last first. */
static size_t list_segments(const struct v8_view *view, bool with_code,
                            struct sigwalk_range ranges[MAX_SEGMENTS])
{
    const struct sigwalk_module *module = sigwalk_module_get(view->engine->module);
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    size_t count = 0;
    if (!sigwalk_read(view->walk, module->start, &header, sizeof header) ||
        header.e_phnum > MAX_SEGMENTS)
        return 0;
    for (size_t i = header.e_phnum; i-- > 0;) {
        if (!sigwalk_read(view->walk, module->start + header.e_phoff + i * sizeof segment, &segment,
                          sizeof segment))
            return 0;
        uint64_t start = module->bias + segment.p_vaddr;
        if (segment.p_type == PT_LOAD && (bool)(segment.p_flags & PF_X) == with_code &&
            start >= module->start && start < module->end &&
            segment.p_filesz <= module->end - start)
            ranges[count++] = (struct sigwalk_range){start, start + segment.p_filesz};
    }
    return count;
}

bool v8_builtins_search(const struct v8_view *view)
{
    struct v8_builtins *builtins = &view->engine->builtins;
    struct sigwalk_range data[MAX_SEGMENTS], code[MAX_SEGMENTS];
    size_t data_count = list_segments(view, false, data);
    size_t code_count = list_segments(view, true, code);
    /* Some linkers put constants with the code. */
    for (size_t i = 0; i < data_count + code_count; i++)
        search_tables(view, i < data_count ? data[i] : code[i - data_count]);
    if (!builtins->descriptions || !builtins->count)
        return false;
    for (size_t i = 0; i < code_count && !builtins->code.start; i++)
        builtins->code.start = search_code(view, code[i]);
    uint32_t last = builtins->count - 1;
    builtins->code.end =
        builtins->code.start + builtins->extents[last].start + builtins->extents[last].size + 1;
    builtins->handler_kind =
        v8_u32(view, builtins->descriptions + last * BUILTIN_DESCRIPTION_SIZE + V8_WORD);
    return builtins->code.start;
}
