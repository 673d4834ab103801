#include "capture/read/chunks.h"

#include <errno.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum { READ_AHEAD = 1 << 17, MAX_CHECKSUM_PASSES = 32 };

void chunk_reader_init(struct chunk_reader *reader, int fd, uint64_t size)
{
    *reader = (struct chunk_reader){.fd = fd, .size = size};
}

void chunk_reader_release(struct chunk_reader *reader)
{
    g_free(reader->window);
}

/* The next `size` bytes, or NULL. The file is not mapped: it may shrink, and may be huge. */
static const uint8_t *peek(struct chunk_reader *reader, size_t size)
{
    uint64_t left = reader->size - reader->offset, into = reader->offset - reader->window_offset;
    if (size > left)
        return NULL;
    if (into + size <= reader->window_size)
        return reader->window + into;

    size_t wanted = (size_t)MIN(left, size + READ_AHEAD);
    if (wanted > reader->window_capacity) {
        reader->window = g_realloc(reader->window, wanted);
        reader->window_capacity = wanted;
    }
    ssize_t got = pread(reader->fd, reader->window, wanted, (off_t)reader->offset);
    if (got < 0)
        reader->error = errno;
    reader->window_offset = reader->offset;
    reader->window_size = (size_t)MAX(got, 0);
    if (reader->window_size < wanted)
        reader->size = reader->offset + reader->window_size;
    return reader->window_size >= size ? reader->window : NULL;
}

/* The payload of the chunk that starts here, if it is whole. */
static const uint8_t *checked_payload(struct chunk_reader *reader, struct chunk_header *header)
{
    const uint8_t *bytes = peek(reader, sizeof *header);
    if (!bytes) {
        reader->torn = true;
        return NULL;
    }
    memcpy(header, bytes, sizeof *header);
    if (memcmp(header->magic, CAPTURE_MAGIC, CAPTURE_MAGIC_SIZE) != 0)
        return NULL;
    /* A later version may use another checksum, so the first header's version is trusted. */
    if (reader->offset == 0 && header->version > CAPTURE_VERSION)
        reader->newer_version = header->version;
    /* A file full of false headers must not take quadratic time. */
    if (header->payload_size > CAPTURE_MAX_PAYLOAD ||
        reader->bad_checksum_bytes > MAX_CHECKSUM_PASSES * reader->size)
        return NULL;

    bytes = peek(reader, sizeof *header + header->payload_size);
    if (!bytes) {
        reader->torn = true;
        return NULL;
    }
    uLong checksum = crc32(0, bytes, offsetof(struct chunk_header, checksum));
    if (crc32(checksum, bytes + sizeof *header, header->payload_size) == header->checksum)
        return bytes + sizeof *header;
    reader->bad_checksum_bytes += header->payload_size;
    return NULL;
}

/* Moves on by at least one byte, to the next one that could start a magic. */
static void skip_damage(struct chunk_reader *reader)
{
    uint64_t start = reader->offset;
    reader->offset = MIN(start + 1, reader->size);
    const uint8_t *bytes, *found = NULL;
    while (!found && (bytes = peek(reader, 1))) {
        size_t size = (size_t)(reader->window + reader->window_size - bytes);
        found = memchr(bytes, CAPTURE_MAGIC[0], size);
        reader->offset += found ? (size_t)(found - bytes) : size;
    }
    reader->skipped += reader->offset - start;
}

bool chunk_reader_next(struct chunk_reader *reader, struct chunk_header *header,
                       struct record_reader *records)
{
    while (reader->offset < reader->size) {
        const uint8_t *bytes = checked_payload(reader, header);
        if (!bytes) {
            skip_damage(reader);
            continue;
        }
        reader->torn = false;
        reader->offset += sizeof *header + header->payload_size;
        if (header->version > CAPTURE_VERSION) {
            reader->newer_version = header->version;
            continue;
        }
        reader->intact++;
        record_reader_init(records, (struct fields){bytes, bytes + header->payload_size, false});
        return true;
    }
    return false;
}
