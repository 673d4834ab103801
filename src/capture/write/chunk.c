#include "capture/write/chunk.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static uint32_t crc32_of_bits(uint32_t crc)
{
    for (int bit = 0; bit < 8; bit++)
        crc = (crc >> 1) ^ (crc & 1 ? 0xedb88320 : 0);
    return crc;
}

/* zlib's CRC-32, which a host may not have. A byte's two halves are looked up at once, in tables
 * small enough to make anew. */
static uint32_t crc32_add(uint32_t crc, const uint8_t *bytes, size_t size)
{
    uint32_t low[16], high[16];
    for (uint32_t half = 0; half < 16; half++) {
        low[half] = crc32_of_bits(half);
        high[half] = crc32_of_bits(half << 4);
    }
    crc = ~crc;
    for (size_t i = 0; i < size; i++) {
        crc ^= bytes[i];
        crc = (crc >> 8) ^ low[crc & 15] ^ high[crc >> 4 & 15];
    }
    return ~crc;
}

void chunk_init(struct chunk *chunk, void *memory, size_t capacity)
{
    *chunk =
        (struct chunk){.bytes = memory, .capacity = capacity, .size = sizeof(struct chunk_header)};
}

bool chunk_is_empty(const struct chunk *chunk)
{
    return chunk->size == sizeof(struct chunk_header);
}

static bool has_room(struct chunk *chunk, size_t size)
{
    if (size > chunk->capacity - chunk->size)
        chunk->overflowed = true;
    return !chunk->overflowed;
}

static size_t encode_number(uint8_t *out, uint64_t value)
{
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        out[size++] = (uint8_t)(value | 0x80);
    out[size++] = (uint8_t)value;
    return size;
}

void chunk_put_byte(struct chunk *chunk, uint8_t value)
{
    if (has_room(chunk, 1))
        chunk->bytes[chunk->size++] = value;
}

void chunk_put_number(struct chunk *chunk, uint64_t value)
{
    if (has_room(chunk, MAX_NUMBER_SIZE))
        chunk->size += encode_number(chunk->bytes + chunk->size, value);
}

void chunk_put_signed(struct chunk *chunk, int64_t value)
{
    chunk_put_number(chunk, ((uint64_t)value << 1) ^ (value < 0 ? UINT64_MAX : 0));
}

void chunk_put_bytes(struct chunk *chunk, const void *bytes, size_t size)
{
    chunk_put_number(chunk, size);
    if (size > 0 && has_room(chunk, size)) {
        memcpy(chunk->bytes + chunk->size, bytes, size);
        chunk->size += size;
    }
}

void chunk_put_string(struct chunk *chunk, const char *text)
{
    chunk_put_bytes(chunk, text, strlen(text));
}

void chunk_begin_record(struct chunk *chunk, enum record_tag tag)
{
    chunk_put_byte(chunk, (uint8_t)tag);
    chunk->record_start = chunk->size;
}

void chunk_end_record(struct chunk *chunk)
{
    uint8_t prefix[MAX_NUMBER_SIZE];
    size_t fields_size = chunk->size - chunk->record_start;
    size_t prefix_size = encode_number(prefix, fields_size);
    if (!has_room(chunk, prefix_size))
        return;
    uint8_t *fields = chunk->bytes + chunk->record_start;
    memmove(fields + prefix_size, fields, fields_size);
    memcpy(fields, prefix, prefix_size);
    chunk->size += prefix_size;
}

int chunk_write(struct chunk *chunk, int fd, uint32_t pid, uint32_t stream, uint16_t dictionary)
{
    struct chunk full = *chunk;
    chunk_init(chunk, full.bytes, full.capacity);
    if (full.overflowed)
        return -EOVERFLOW;

    struct chunk_header header = {.version = CAPTURE_VERSION,
                                  .dictionary = dictionary,
                                  .pid = pid,
                                  .stream = stream,
                                  .payload_size = (uint32_t)(full.size - sizeof header)};
    memcpy(header.magic, CAPTURE_MAGIC, sizeof header.magic);
    uint32_t crc = crc32_add(0, (const uint8_t *)&header, offsetof(struct chunk_header, checksum));
    header.checksum = crc32_add(crc, full.bytes + sizeof header, header.payload_size);
    memcpy(full.bytes, &header, sizeof header);

    /* The rest of a short write cannot follow: another process may have appended meanwhile. */
    ssize_t written = write(fd, full.bytes, full.size);
    if (written < 0)
        return -errno;
    return (size_t)written == full.size ? 0 : -ENOSPC;
}
