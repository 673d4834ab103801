#include "trace/java/classfile/bytes.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_OUTPUT = 64 << 20 };

struct byte_reader take_part(struct byte_reader *reader, size_t size)
{
    if (reader->failed || reader->at > reader->size || size > reader->size - reader->at) {
        reader->failed = true;
        return (struct byte_reader){.failed = true};
    }
    reader->at += size;
    return (struct byte_reader){.bytes = reader->bytes + reader->at - size, .size = size};
}

uint32_t take_number(struct byte_reader *reader, size_t width)
{
    struct byte_reader part = take_part(reader, width);
    uint32_t value = 0;
    for (size_t i = 0; i < part.size; i++)
        value = value << 8 | part.bytes[i];
    return value;
}

void put_bytes(struct byte_writer *writer, const void *bytes, size_t size)
{
    if (writer->failed || size == 0)
        return;
    size_t needed = writer->size + size;
    if (needed > writer->capacity) {
        uint8_t *grown = needed <= MAX_OUTPUT ? realloc(writer->bytes, 2 * needed) : NULL;
        if (!grown) {
            writer->failed = true;
            return;
        }
        writer->bytes = grown;
        writer->capacity = 2 * needed;
    }
    memcpy(writer->bytes + writer->size, bytes, size);
    writer->size = needed;
}

void patch_number(struct byte_writer *writer, size_t offset, size_t value, size_t width)
{
    for (size_t i = 0; i < width && !writer->failed; i++)
        writer->bytes[offset + i] = (uint8_t)(value >> 8 * (width - 1 - i));
}

void put_number(struct byte_writer *writer, size_t value, size_t width)
{
    put_bytes(writer, "\0\0\0", width);
    patch_number(writer, writer->size - width, value, width);
}
