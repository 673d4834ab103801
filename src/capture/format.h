/* The numbers of the capture format, which docs/internals/capture-format.md describes. */
#ifndef CAPTURE_FORMAT_H
#define CAPTURE_FORMAT_H

#include <stdbool.h>
#include <stdint.h>

#define CAPTURE_MAGIC "\x89SWK"

/* The runtime of a NAME record that names none, as in every capture of release 0.1. */
#define CAPTURE_DEFAULT_RUNTIME "HotSpot"

/* The name of a stub that stands for the agent's own code. */
#define CAPTURE_OWN_TIME "[profiler]"

enum {
    CAPTURE_VERSION = 2,
    CAPTURE_MAGIC_SIZE = 4,
    CAPTURE_MAX_PAYLOAD = 1 << 24,
    CAPTURE_MAX_ID = 1 << 22,       /* of anything in one dictionary */
    CAPTURE_OUTSIDE_PID = 0,        /* in the header of a chunk that belongs to no stream */
    CAPTURE_MAX_INLINE_DEPTH = 128, /* frames at one address of a SYMBOLS record */
    CAPTURE_MAX_DEPTH = 1 << 16     /* frames in one stack */
};

/* Little-endian, as are all supported CPUs. */
struct chunk_header {
    char magic[CAPTURE_MAGIC_SIZE];
    uint16_t version;
    uint16_t dictionary;
    uint32_t pid;
    uint32_t stream;
    uint32_t payload_size;
    uint32_t checksum; /* CRC-32 of the fields above, then the payload */
};

enum record_tag {
    RECORD_SAMPLE = 1,
    RECORD_STACK = 2,
    RECORD_TRUNCATION = 3,
    RECORD_CONTEXT = 4,
    RECORD_METRIC = 5,
    RECORD_MODULE = 6,
    RECORD_NAME = 7,
    RECORD_PROCESS = 8,
    RECORD_COUNTERS = 9,
    RECORD_NOTE = 10,
    RECORD_EXPORTS = 11,
    RECORD_END = 12,
    RECORD_SYMBOLS = 13,
    RECORD_BRANCHES = 14,
    RECORD_AMOUNT = 15,
    RECORD_LIVE_METRIC = 16,
    RECORD_BLOCK = 17,
    RECORD_BLOCK_CHANGE = 18,
    RECORD_PUSHED = 19
};

/* From version 2, a tag with the top bit set starts a short sample, and these are its parts. */
enum { SHORT_SAMPLE = 0x80, SHORT_HAS_STACK = 0x40, SHORT_CONTEXT = 0x3f };
enum { SHORT_WEIGHT_UNIT = 1000 };

/* A frame's first byte holds its kind below this bit and its flags from it up. */
enum { FRAME_FLAGS_SHIFT = 4 };

/* What a SYMBOLS record names. */
enum { SUBJECT_MODULE = 0, SUBJECT_GENERATED_CODE = 1 };

static inline bool is_valid_id(uint64_t id)
{
    return id > 0 && id < CAPTURE_MAX_ID;
}

#endif
