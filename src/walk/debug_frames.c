/* The format is in DWARF 5, section 6.4.1. */
#include "walk/debug_frames.h"

#include "walk/modules/modules.h"

#include <string.h>
#include <sys/mman.h>

struct __attribute__((packed)) record {
    uint32_t length, cie; /* an offset in the section, or all ones in a CIE itself */
    uint64_t start;
};

/* False at the end, and at a record in the 64-bit format. */
static bool read_record(const uint8_t *section, size_t size, size_t at, struct record *record)
{
    if (at > size || size - at < sizeof *record)
        return false;
    memcpy(record, section + at, sizeof *record);
    return record->length <= size - at - sizeof record->length;
}

/* A linker leaves 0 or -1 as the address of a function that it has dropped. */
static bool is_entry(const struct record *record, size_t at)
{
    return record->length >= 20 && record->cie < at && record->start && record->start != UINT64_MAX;
}

/* Shellsort, because qsort may call malloc. */
static void sort(struct frame_index_item *items, size_t count)
{
    for (size_t gap = count / 2; gap; gap = gap == 2 ? 1 : gap * 5 / 11) {
        for (size_t i = gap, j; i < count; i++) {
            struct frame_index_item item = items[i];
            for (j = i; j >= gap && items[j - gap].start > item.start; j -= gap)
                items[j] = items[j - gap];
            items[j] = item;
        }
    }
}

size_t frame_index_build(const uint8_t *section, size_t size, uint64_t bias,
                         struct frame_index *index, size_t room)
{
    struct record record;
    size_t count = 0, filled = 0;
    for (size_t at = 0; read_record(section, size, at, &record); at += 4 + (size_t)record.length)
        count += is_entry(&record, at);
    size_t offset = sizeof *index + count * sizeof index->items[0];
    if (!count || size > room || offset > room - size)
        return 0;
    uint8_t *copy = memcpy((uint8_t *)index + offset, section, size);
    for (size_t at = 0; read_record(section, size, at, &record); at += 4 + (size_t)record.length) {
        if (record.cie == UINT32_MAX) {
            record.cie = 0;
        } else if (is_entry(&record, at) && filled < count) {
            record.cie = (uint32_t)at + 4 - record.cie;
            record.start += bias;
            index->items[filled++] = (struct frame_index_item){record.start, offset + at};
        }
        memcpy(copy + at, &record, sizeof record);
    }
    sort(index->items, filled);
    index->count = filled;
    return offset + size;
}

static void load(const struct module *module)
{
    struct memory memory;
    Elf64_Shdr section = {0};
    memory_init(&memory, NULL);
    memory.method = MEMORY_KERNEL;
    long fd = elf_open_section(&memory, module, ".debug_frame", &section);
    if (fd < 0)
        return;
    /* The index, which is under twice the section's size, and after it the section as read. */
    size_t size = section.sh_size, room = (2 * size + 0xffff) & ~(size_t)0xffff;
    bool is_usable = !(section.sh_flags & SHF_COMPRESSED) && size < MAX_FRAME_INDEX_SIZE;
    uint8_t *area = is_usable ? mmap(NULL, room + size, PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                              : MAP_FAILED;
    if (area != MAP_FAILED) {
        bool is_built = cpu_syscall(SYS_pread64, fd, (long)(area + room), (long)size,
                                    (long)section.sh_offset, 0, 0) == (long)size &&
                        frame_index_build(area + room, size, module->info.bias, (void *)area, room);
        munmap(is_built ? area + room : area, is_built ? size : room + size);
        if (is_built)
            walk_use_frame_index(module->id, (void *)area);
    }
    cpu_syscall(SYS_close, fd, 0, 0, 0, 0, 0);
}

void walk_load_debug_frames(void)
{
    static uint32_t last_id;
    for (const struct module *module; (module = module_by_id(last_id + 1)); last_id++)
        if (!module->debug_frames)
            load(module);
}
