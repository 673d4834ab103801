/* .debug_frame is never loaded, so someone outside the handler reads it and hands it to the walker.
 */
#ifndef WALK_DEBUG_FRAMES_H
#define WALK_DEBUG_FRAMES_H

#include <stddef.h>
#include <stdint.h>

enum { MAX_FRAME_INDEX_SIZE = 8 << 20 };

/* The section follows the items, rewritten as .eh_frame with the process's own addresses. */
struct frame_index {
    uint64_t count;
    struct frame_index_item {
        uint64_t start, offset; /* of an FDE's code, and of the FDE from this struct */
    } items[];                  /* in order */
};

/* Returns the size of the index, or 0 if it would be empty or larger than `room`. */
size_t frame_index_build(const uint8_t *section, size_t size, uint64_t bias,
                         struct frame_index *index, size_t room);

/* The index is not trusted, and may change or vanish. Signal-safe. */
void walk_use_frame_index(uint32_t module, const struct frame_index *index);

/* Does both for the modules met since the last call, if their own files have the section
 * uncompressed. For one thread at a time. */
void walk_load_debug_frames(void);

#endif
