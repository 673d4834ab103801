/* Finds and parses the FDE for a pc. The formats are in the Linux Standard Base, "Exception
 * Frames". */
#include "walk/cfi/cfi_scanner.h"

#include <stdatomic.h>
#include <string.h>

/* Bounds the scanner to the record at `address`. An empty record ends .eh_frame. */
static inline struct cfi_scanner open_record(struct cfi_source *source, uint64_t address)
{
    struct cfi_scanner scanner = {source, address, UINT64_MAX, false};
    uint64_t length = scanner_unsigned(&scanner, 4);
    if (length == UINT32_MAX)
        length = scanner_unsigned(&scanner, 8);
    if (scanner.failed || __builtin_add_overflow(scanner.at, length, &scanner.end))
        scanner_fail(&scanner);
    return scanner;
}

/* Reads the data that the letters after 'z' announce, up to the first letter that is unknown. */
HOT_IN_DECODE static void read_augmentation(struct cfi_scanner *scanner, const char *letters,
                                            struct cfi_entry *entry)
{
    static const struct pointer_bases no_bases;
    uint64_t size = scanner_uleb(scanner);
    struct cfi_scanner data = *scanner;
    scanner_skip(scanner, size);
    data.end = scanner->at;
    for (; *letters; letters++) {
        if (*letters == 'R')
            entry->encoding = scanner_byte(&data);
        else if (*letters == 'L')
            scanner_byte(&data);
        else if (*letters == 'P')
            scanner_pointer(&data, scanner_byte(&data) & (PE_BASE | PE_FORMAT), &no_bases);
        else if (*letters == 'S')
            entry->signal_frame = true;
        else if (*letters != 'B' && *letters != 'G')
            break;
    }
    if (data.failed)
        scanner_fail(scanner);
}

HOT_IN_DECODE static bool read_cie(struct cfi_source *source, uint64_t address,
                                   struct cfi_entry *entry, bool *augmented)
{
    struct cfi_scanner scanner = open_record(source, address);
    uint64_t id = scanner_unsigned(&scanner, 4);
    unsigned version = scanner_byte(&scanner);
    char letters[12];
    for (size_t i = 0; (letters[i] = (char)scanner_byte(&scanner)); i++)
        if (i + 1 == sizeof letters)
            return false;
    *augmented = letters[0] == 'z';
    if (id || (version != 1 && version != 3 && version != 4) || (letters[0] && !*augmented))
        return false;
    if (version == 4 && scanner_unsigned(&scanner, 2) != 8) /* address and segment sizes */
        return false;
    entry->code_factor = scanner_uleb(&scanner);
    entry->data_factor = (int64_t)scanner_sleb(&scanner);
    uint64_t column = version == 1 ? scanner_byte(&scanner) : scanner_uleb(&scanner);
    entry->return_column = (uint8_t)column;
    entry->encoding = PE_ABSPTR;
    entry->signal_frame = false;
    if (*augmented)
        read_augmentation(&scanner, letters + 1, entry);
    entry->initial = scanner.at;
    entry->initial_end = scanner.end;
    return !scanner.failed && column < CPU_COLUMN_COUNT;
}

/* Neighbouring FDEs share a CIE, so a search remembers the last. */
struct last_cie {
    uint64_t address;
    bool augmented;
};

/* Parses the open record, if it is an FDE that covers `pc`. */
HOT_IN_DECODE static enum cfi_status read_fde(struct cfi_scanner *scanner,
                                              const struct cfi_tables *tables, uint64_t pc,
                                              struct last_cie *last, struct cfi_entry *entry)
{
    uint64_t here = scanner->at, distance = scanner_unsigned(scanner, 4);
    if (!distance)
        return scanner->failed ? CFI_BAD : CFI_MISSING;
    if ((!last->address || last->address != here - distance) &&
        !read_cie(scanner->source, here - distance, entry, &last->augmented))
        return CFI_BAD;
    last->address = here - distance;
    struct pointer_bases bases = {tables->text, tables->data, 0};
    entry->start = scanner_pointer(scanner, entry->encoding, &bases);
    uint64_t size = scanner_pointer(scanner, entry->encoding & PE_FORMAT, &bases);
    entry->end = entry->start + size;
    if (last->augmented)
        scanner_skip(scanner, scanner_uleb(scanner));
    entry->program = scanner->at;
    entry->program_end = scanner->end;
    if (scanner->failed)
        return CFI_BAD;
    return pc >= entry->start && pc < entry->end ? CFI_OK : CFI_MISSING;
}

static enum cfi_status scan_frames(struct cfi_source *source, const struct cfi_tables *tables,
                                   uint64_t at, uint64_t pc, struct cfi_entry *entry)
{
    struct last_cie last = {0};
    while (at && (!tables->frames_end || at < tables->frames_end)) {
        if (!source_spend(source))
            return CFI_OVER_BUDGET;
        struct cfi_scanner scanner = open_record(source, at);
        if (scanner.at == scanner.end)
            break;
        entry->address = at;
        at = scanner.end;
        enum cfi_status status = read_fde(&scanner, tables, pc, &last, entry);
        if (status != CFI_MISSING)
            return status;
    }
    return CFI_MISSING;
}

HOT_IN_DECODE enum cfi_status cfi_read_entry(struct cfi_source *source,
                                             const struct cfi_tables *tables, uint64_t address,
                                             uint64_t pc, struct cfi_entry *entry)
{
    struct cfi_scanner scanner = open_record(source, address);
    struct last_cie last = {0};
    entry->address = address;
    return read_fde(&scanner, tables, pc, &last, entry);
}

enum cfi_status cfi_next_entry(struct cfi_source *source, const struct cfi_tables *tables,
                               uint64_t *address, struct cfi_entry *entry)
{
    struct last_cie last = {0};
    while (!last.address) {
        if (!source_spend(source))
            return CFI_OVER_BUDGET;
        struct cfi_scanner scanner = open_record(source, *address);
        if (scanner.failed || scanner.at == scanner.end)
            return CFI_MISSING;
        entry->address = *address;
        *address = scanner.end;
        if (read_fde(&scanner, tables, 0, &last, entry) == CFI_BAD)
            return CFI_BAD;
    }
    return CFI_OK;
}

static unsigned fixed_size(unsigned encoding)
{
    static const uint8_t sizes[8] = {[PE_ABSPTR] = 8, [PE_UDATA2] = 2, 4, 8};
    return encoding == PE_OMIT ? 0 : sizes[encoding & 7];
}

struct search_table {
    struct cfi_scanner scanner;
    struct pointer_bases bases;
    uint64_t start;
    unsigned encoding;
};

static inline uint64_t table_item(struct search_table *table, uint64_t index)
{
    const struct cfi_source *source = table->scanner.source;
    uint64_t offset = table->start + 4 * index - source->address;
    if (table->encoding == (PE_DATAREL | PE_SDATA4) && offset < source->size &&
        source->size - offset >= 4) {
        int32_t item;
        memcpy(&item, source->bytes + offset, sizeof item);
        return table->bases.data + (uint64_t)item;
    }
    table->scanner.at = table->start + fixed_size(table->encoding) * index;
    return scanner_pointer(&table->scanner, table->encoding, &table->bases);
}

static inline struct cfi_group load_group(const struct cfi_tables *tables, uint64_t index)
{
    return atomic_load_explicit(&tables->groups[index], memory_order_relaxed);
}

static inline uint64_t group_start(struct search_table *table, const struct cfi_tables *tables,
                                   uint64_t index)
{
    struct cfi_group group = load_group(tables, index);
    if (group.code)
        return table->bases.data + (uint64_t)group.code;
    uint64_t start = table_item(table, 2 * index * CFI_GROUP_SIZE);
    group.code = (int32_t)(start - table->bases.data);
    group.entry = (int32_t)(table_item(table, 2 * index * CFI_GROUP_SIZE + 1) - table->bases.data);
    if (!table->scanner.failed && table->bases.data + (uint64_t)group.code == start)
        atomic_store_explicit(&tables->groups[index], group, memory_order_relaxed);
    return start;
}

static inline uint64_t find_group(struct search_table *table, const struct cfi_tables *tables,
                                  uint64_t pc)
{
    uint64_t low = 0;
    for (uint64_t count = tables->group_count; count > 1; count -= count / 2) {
        __builtin_prefetch((const void *)&tables->groups[low + count / 4]);
        __builtin_prefetch((const void *)&tables->groups[low + count / 4 * 3]);
        low += cpu_select(group_start(table, tables, low + count / 2) <= pc, count / 2, 0);
    }
    return low;
}

/* FDEs mostly lie in the order of their code. So the one for `pc` can be on its way to the cache
 * while the table is being read. */
static inline void prefetch_likely_entry(const struct cfi_tables *tables, uint64_t index,
                                         uint64_t pc)
{
    enum { REACH = 3 * CACHE_LINE };
    if (index + 1 == tables->group_count)
        return;
    struct cfi_group group = load_group(tables, index), next = load_group(tables, index + 1);
    uint64_t into = pc - tables->header - (uint64_t)group.code;
    uint64_t code_size = (uint64_t)next.code - (uint64_t)group.code;
    if (into >= code_size)
        return;
    uint64_t likely = tables->header + (uint64_t)group.entry +
                      into * (uint16_t)((uint32_t)next.entry - (uint32_t)group.entry) / code_size;
    for (uint64_t offset = 0; offset <= 2 * REACH; offset += CACHE_LINE)
        __builtin_prefetch((const void *)(likely - REACH + offset));
}

/* Each line is likely to miss the cache, so they are fetched together. */
static inline void prefetch_items(struct search_table *table, uint64_t first, uint64_t count)
{
    struct cfi_source *source = table->scanner.source;
    uint64_t address = table->start + 8 * first;
    if (address - source->address >= source->size && source->fetch)
        source->fetch(source, address);
    for (uint64_t offset = 0; offset < 8 * count + CACHE_LINE; offset += CACHE_LINE)
        __builtin_prefetch(
            (const void *)((uint64_t)source->bytes + address - source->address + offset));
}

HOT_IN_DECODE enum cfi_status cfi_find_entry(struct cfi_source *source,
                                             const struct cfi_tables *tables, uint64_t pc,
                                             struct cfi_entry *entry)
{
    if (!tables->header)
        return scan_frames(source, tables, tables->frames, pc, entry);
    struct search_table table = {.scanner = {source, tables->header, UINT64_MAX, false},
                                 .bases = {tables->text, tables->header, 0}};
    uint64_t header = scanner_unsigned(&table.scanner, 4);
    unsigned frames_encoding = header >> 8 & 0xff, count_encoding = header >> 16 & 0xff;
    table.encoding = header >> 24 & 0xff;
    uint64_t frames = scanner_pointer(&table.scanner, frames_encoding, &table.bases);
    if ((header & 0xff) != 1 || table.scanner.failed)
        return CFI_BAD;
    if (count_encoding == PE_OMIT || !fixed_size(table.encoding))
        return scan_frames(source, tables, frames, pc, entry);
    uint64_t low = 0, count = scanner_pointer(&table.scanner, count_encoding, &table.bases);
    if (!count)
        return table.scanner.failed ? CFI_BAD : CFI_MISSING;
    table.start = table.scanner.at;
    if (tables->groups && (count - 1) / CFI_GROUP_SIZE + 1 == tables->group_count) {
        uint64_t group = find_group(&table, tables, pc);
        prefetch_likely_entry(tables, group, pc);
        low = group * CFI_GROUP_SIZE;
        count = count - low < CFI_GROUP_SIZE ? count - low : CFI_GROUP_SIZE;
        prefetch_items(&table, low, count);
    }
    for (; count > 1; count -= count / 2)
        low += table_item(&table, 2 * (low + count / 2)) <= pc ? count / 2 : 0;
    uint64_t address = table_item(&table, 2 * low + 1);
    return table.scanner.failed ? CFI_BAD : cfi_read_entry(source, tables, address, pc, entry);
}
