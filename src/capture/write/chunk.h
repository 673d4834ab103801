/* Builds one chunk of a capture in the caller's memory. Needs only libc and never allocates. */
#ifndef CAPTURE_WRITE_CHUNK_H
#define CAPTURE_WRITE_CHUNK_H

#include "capture/format.h"

#include <stdbool.h>
#include <stddef.h>

enum { MAX_NUMBER_SIZE = 10 };

struct chunk {
    uint8_t *bytes;
    size_t capacity;
    size_t size;         /* with the header */
    size_t record_start; /* of the open record's fields */
    bool overflowed;     /* something did not fit: the chunk must not be written */
};

void chunk_init(struct chunk *chunk, void *memory, size_t capacity);
bool chunk_is_empty(const struct chunk *chunk);

/* Every record but a sample is put between these two. */
void chunk_begin_record(struct chunk *chunk, enum record_tag tag);
void chunk_end_record(struct chunk *chunk);

void chunk_put_byte(struct chunk *chunk, uint8_t value);
void chunk_put_number(struct chunk *chunk, uint64_t value);
void chunk_put_signed(struct chunk *chunk, int64_t value);
void chunk_put_bytes(struct chunk *chunk, const void *bytes, size_t size);
void chunk_put_string(struct chunk *chunk, const char *text);

/* Seals the chunk, appends it to `fd` in one write and empties it. Returns 0 or a negative errno.
 */
int chunk_write(struct chunk *chunk, int fd, uint32_t pid, uint32_t stream, uint16_t dictionary);

#endif
