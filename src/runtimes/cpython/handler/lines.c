/* The formats are in CPython's Objects/lnotab_notes.txt and InternalDocs/code_objects.md. Lines are
 * unsigned here, so that damaged data wraps around. */
#include "runtimes/cpython/handler/lines.h"

enum { CHUNK_SIZE = 2048, END = -1 };

struct table {
    const struct vm *vm;
    const struct copies *copies;
    uint64_t address, unread;
    size_t next, count; /* in `chunk` */
    size_t chunk_size;  /* of the next read */
    bool has_failed;
    uint8_t chunk[CHUNK_SIZE];
};

static bool refill(struct table *table)
{
    uint32_t *spent = &table->vm->state->line_table_bytes;
    size_t size = table->unread < table->chunk_size ? table->unread : table->chunk_size;
    if (!size)
        return false;
    table->has_failed = *spent >= MAX_LINE_TABLE_BYTES ||
                        !copies_read(table->copies, table->address, table->chunk, size);
    if (table->has_failed)
        return false;
    *spent += (uint32_t)size;
    table->address += size;
    table->unread -= size;
    table->next = 0;
    table->count = size;
    table->chunk_size = CHUNK_SIZE;
    return true;
}

static inline int next_byte(struct table *table)
{
    return table->next < table->count || refill(table) ? table->chunk[table->next++] : END;
}

static uint32_t signed_byte(int byte)
{
    return (uint32_t)(byte < 128 ? byte : byte - 256);
}

/* Pairs of steps, in the offset and in the line, from one line's start to the next's. */
static uint32_t line_in_3_9(struct table *table, uint32_t line, uint64_t offset)
{
    uint64_t start = 0;
    for (int step; (step = next_byte(table)) != END && (start += (uint64_t)step) <= offset;)
        line += signed_byte(next_byte(table));
    return line;
}

/* Pairs of a range's length and its step in the line. */
static uint32_t line_in_3_10(struct table *table, uint32_t line, uint64_t offset)
{
    enum { NO_LINE = 128 };
    uint64_t end = 0;
    for (int length; (length = next_byte(table)) != END;) {
        int step = next_byte(table);
        line += step == NO_LINE ? 0 : signed_byte(step);
        if ((end += (uint64_t)length) > offset)
            return step == NO_LINE ? 0 : line;
    }
    return 0;
}

static uint32_t signed_varint(struct table *table)
{
    enum { MORE = 64, BITS = 6 };
    uint32_t value = 0;
    int byte = MORE;
    for (unsigned shift = 0; byte & MORE && shift < 32; shift += BITS)
        value |= (uint32_t)((byte = next_byte(table)) & (MORE - 1)) << shift;
    return value & 1 ? -(value >> 1) : value >> 1;
}

/* Only an entry's first byte has its top bit set. It holds the form, and a count of code units. */
static uint32_t line_in_3_11(struct table *table, uint32_t line, uint64_t offset)
{
    enum { STARTS_ENTRY = 128, SAME_LINE = 10, NO_COLUMNS = 13, LONG_FORM = 14, NO_LINE = 15 };
    uint64_t end = 0;
    for (int byte; (byte = next_byte(table)) != END;) {
        if (!(byte & STARTS_ENTRY))
            continue;
        int form = byte >> 3 & 15;
        if (form == NO_COLUMNS || form == LONG_FORM)
            line += signed_varint(table);
        else if (form > SAME_LINE && form < NO_COLUMNS)
            line += (uint32_t)(form - SAME_LINE);
        if ((end += 2 * (uint64_t)((byte & 7) + 1)) > offset)
            return form == NO_LINE ? 0 : line;
    }
    return 0;
}

uint32_t line_of(const struct vm *vm, const struct copies *copies, uint64_t table,
                 int32_t first_line, uint64_t offset)
{
    const struct python_layout *layout = vm->layout;
    uint8_t header[MAX_HEADER_SIZE];
    if (!copies_read(copies, table, header, layout->at.bytes_data) ||
        !is_type(vm, word_in(header, layout->at.object.type), &layout->bytes_type))
        return 0;
    struct table reader; /* not cleared, for its size */
    reader.vm = vm;
    reader.copies = copies;
    reader.address = table + layout->at.bytes_data;
    reader.unread = word_in(header, layout->at.object.count);
    reader.next = reader.count = 0;
    reader.chunk_size = (size_t)COPY_SIZE - layout->at.bytes_data;
    reader.has_failed = false;
    uint32_t line = (uint32_t)first_line;
    if (layout->minor == 9)
        line = line_in_3_9(&reader, line, offset);
    else if (layout->minor == 10)
        line = line_in_3_10(&reader, line, offset);
    else
        line = line_in_3_11(&reader, line, offset);
    return reader.has_failed || line > INT32_MAX ? 0 : line;
}
