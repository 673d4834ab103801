/* CFI and expression decoding. The input is 8 bytes of choices, then .eh_frame_hdr and .eh_frame.
 */
#include "fuzzer.h"

#include "walk/cfi/cfi.h"
#include "walk/debug_frames.h"

enum { BASE = 0x10000, BUDGET = 4096, MAX_PCS = 8, HEADER_SIZE = 12, WINDOW = 16 };
enum { NO_HEADER = 1, NO_END = 2, IN_WINDOWS = 4, FEW_REGISTERS = 8, TINY_BUDGET = 16 };

struct tables {
    struct cfi_source source;
    struct input bytes;
};

/* As for a library that can be unloaded, which is read a block at a time. */
static bool fetch_window(struct cfi_source *source, uint64_t address)
{
    const struct input *bytes = &((struct tables *)source)->bytes;
    uint64_t offset = (address - BASE) & -(uint64_t)WINDOW;
    if (address - BASE >= bytes->size)
        return false;
    source->bytes = bytes->data + offset;
    source->address = BASE + offset;
    source->size = bytes->size - offset < WINDOW ? bytes->size - offset : WINDOW;
    return true;
}

static bool read_memory(void *data, uint64_t address, void *buffer, size_t size)
{
    const struct input *bytes = data;
    if (address - BASE > bytes->size || size > bytes->size - (address - BASE))
        return false;
    memcpy(buffer, bytes->data + (address - BASE), size);
    return true;
}

static uint64_t pointer_at(struct input *bytes, uint64_t offset, uint64_t base)
{
    int32_t distance = 0;
    read_memory(bytes, BASE + offset, &distance, sizeof distance);
    return base + (uint64_t)distance;
}

static void unwind(struct cfi_source *source, const struct cfi_tables *tables, uint64_t pc,
                   uint64_t advance, const struct cfi_frame *frame)
{
    struct cfi_entry entry;
    struct cfi_row row;
    struct cpu_registers caller;
    if (cfi_find_entry(source, tables, pc, &entry) != CFI_OK)
        return;
    REQUIRE(entry.start <= pc && pc < entry.end, "the entry does not cover the pc");
    REQUIRE(entry.return_column < CPU_COLUMN_COUNT, "the return column is out of range");
    pc = entry.start + advance % (entry.end - entry.start);
    if (cfi_decode_row(source, tables, &entry, pc, &row) == CFI_OK &&
        cfi_apply_row(source, &entry, &row, frame, &caller) == CFI_OK)
        REQUIRE(caller.known >> CPU_SP & 1, "the caller has no stack pointer");
}

/* The same bytes as a section that was registered, and as a .debug_frame. */
static void list_entries(struct tables *all, const struct cfi_tables *tables, size_t room)
{
    struct cfi_entry entry;
    all->source.budget = BUDGET;
    for (uint64_t at = tables->frames; cfi_next_entry(&all->source, tables, &at, &entry) == CFI_OK;)
        REQUIRE(entry.address < at, "the list of entries does not advance");

    struct frame_index *index = malloc(room);
    size_t size = frame_index_build(all->bytes.data, all->bytes.size, BASE, index, room);
    REQUIRE(size <= room, "the index is too large");
    for (size_t i = 0; size && i < index->count; i++)
        REQUIRE(index->items[i].offset < size &&
                    (!i || index->items[i - 1].start <= index->items[i].start),
                "the index is out of order, or points outside itself");
    free(index);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct tables all = {.bytes = {data, size}};
    uint64_t mode = take(&all.bytes, 1), first = take(&all.bytes, 1);
    uint64_t advance = take(&all.bytes, 4), expression = BASE + take(&all.bytes, 2);
    all.source = mode & IN_WINDOWS
                     ? (struct cfi_source){.fetch = fetch_window}
                     : (struct cfi_source){all.bytes.data, BASE, all.bytes.size, NULL, 0};
    _Atomic(struct cfi_group) groups[4];
    memset((void *)groups, 0, sizeof groups);
    struct cfi_tables tables = {mode & NO_HEADER ? 0 : BASE,
                                pointer_at(&all.bytes, 4, BASE + 4),
                                mode & NO_END ? 0 : BASE + all.bytes.size,
                                BASE / 2,
                                BASE,
                                groups,
                                first % 4};
    struct cpu_registers registers = {.pc = BASE,
                                      .known = mode & FEW_REGISTERS ? 1U << CPU_SP : ~0U};
    for (size_t i = 0; i < CPU_REGISTER_COUNT; i++)
        registers.value[i] = BASE + 8 * i;
    struct cfi_frame frame = {&registers, {read_memory, &all.bytes}, BASE};

    uint64_t result;
    for (uint64_t i = first; i < first + MAX_PCS; i++) {
        all.source.budget = mode & TINY_BUDGET ? (uint32_t)i : BUDGET;
        unwind(&all.source, &tables, pointer_at(&all.bytes, HEADER_SIZE + 8 * i, BASE), advance,
               &frame);
    }
    all.source.budget = BUDGET;
    cfi_evaluate(&all.source, expression, &frame, first & 1 ? &advance : NULL, &result);
    list_entries(&all, &tables, size + 8 * first + 1);
    return 0;
}
