/* Finds the intact chunks in a file of any bytes. */
#ifndef CAPTURE_READ_CHUNKS_H
#define CAPTURE_READ_CHUNKS_H

#include "capture/format.h"
#include "capture/read/records.h"

struct chunk_reader {
    int fd;
    uint64_t size, offset;
    uint64_t intact;        /* chunks */
    uint64_t skipped;       /* bytes */
    bool torn;              /* the file ends within a chunk */
    uint16_t newer_version; /* of chunks that were skipped for it, or 0 */
    int error;              /* from reading, or 0 */

    uint8_t *window;
    uint64_t window_offset;
    size_t window_size, window_capacity;
    uint64_t bad_checksum_bytes; /* that were summed and did not match */
};

/* Reads the first `size` bytes of `fd`, which must be seekable and stays the caller's. */
void chunk_reader_init(struct chunk_reader *reader, int fd, uint64_t size);
void chunk_reader_release(struct chunk_reader *reader);

/* Readies `records` for the next intact chunk, which lasts until the next call.
 * Returns false at the end. */
bool chunk_reader_next(struct chunk_reader *reader, struct chunk_header *header,
                       struct record_reader *records);

#endif
