/* Big-endian input and output. A failure sticks, so callers check once, at the end. */
#ifndef TRACE_JAVA_BYTES_H
#define TRACE_JAVA_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct byte_reader {
    const uint8_t *bytes;
    size_t size, at;
    bool failed;
};

/* Reads a number of 1 to 4 bytes; 0 past the end. */
uint32_t take_number(struct byte_reader *reader, size_t width);

/* A reader of the next `size` bytes; an empty, failed one past the end. */
struct byte_reader take_part(struct byte_reader *reader, size_t size);

/* Starts zeroed. The caller frees `bytes`. */
struct byte_writer {
    uint8_t *bytes;
    size_t size, capacity;
    bool failed; /* out of memory, or past 64 MiB */
};

void put_bytes(struct byte_writer *writer, const void *bytes, size_t size);
void put_number(struct byte_writer *writer, size_t value, size_t width);

/* Overwrites a number that was put at `offset`. */
void patch_number(struct byte_writer *writer, size_t offset, size_t value, size_t width);

#endif
