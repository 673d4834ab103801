/* An encoder's state, shared by the files that write its records. */
#ifndef CAPTURE_WRITE_ENCODER_STATE_H
#define CAPTURE_WRITE_ENCODER_STATE_H

#include "capture/write/chunk.h"
#include "capture/write/dictionary.h"
#include "capture/write/encoder.h"

#include <limits.h>

enum {
    CHUNK_CAPACITY = 2 << 20, /* a full chunk and then the deepest stack */
    MAX_WATCHED_MODULES = 1024
};

/* Dictionary entries that are not stack nodes have one of these in place of a parent. */
enum { KEY_MODULE = DICTIONARY_CAPACITY + 1, KEY_NAME, KEY_METRIC, KEY_CONTEXT, KEY_TRUNCATION };

struct encoder {
    struct chunk chunk;
    int fd, error;
    uint32_t stream;
    const struct code_lookup *lookup;

    uint16_t generation;     /* of the dictionary */
    bool has_process_record; /* in this dictionary */
    bool is_broken;          /* a chunk was lost, and with it definitions */
    uint32_t chunk_count, context_count, metric_count, name_count;
    size_t sample_count;

    uint64_t last_time_us, last_weight, samples_in_chunk, cpu_ns_in_chunk;
    struct encoder_tally tally;
    struct encoder_counters counters; /* not yet in the file */

    size_t watched_count;
    char path[PATH_MAX];
    uint32_t watched[MAX_WATCHED_MODULES]; /* modules whose files may yet be deleted */
    struct process_image image;
    struct dictionary dictionary;
    uint8_t bytes[CHUNK_CAPACITY];
};

/* Where the id for this key is kept; 0 while it has none. A new key needs a free entry. */
uint32_t *encoder_id_of(struct encoder *encoder, struct dictionary_key key);

/* Call between records: writes the chunk if it is large enough. */
void encoder_break_if_full(struct encoder *encoder);

/* A stack, as the node of its outer frames and the count of inner ones that have none yet. */
struct known_part {
    uint32_t node;
    size_t new_frames;
};

/* Defines all that the stack needs but its new nodes. With those, needs 2 * count + 1 entries. */
struct known_part encoder_prepare_stack(struct encoder *encoder,
                                        const struct sigwalk_sample *sample);

/* Adds the new nodes, and writes the fields of their STACK record. Returns the last. */
uint32_t encoder_put_stack(struct encoder *encoder, const struct sigwalk_sample *sample,
                           struct known_part known);

/* Defines the frame's module or name, which needs one free entry. */
void encoder_define_owner(struct encoder *encoder, const struct sigwalk_frame *frame);

void encoder_put_frame(struct encoder *encoder, const struct sigwalk_frame *frame);

/* Adds the exports of modules whose files have gone since they were defined. */
void encoder_rescue_deleted_modules(struct encoder *encoder);

#endif
