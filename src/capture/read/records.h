/* Decodes the records of one chunk, in order. Malformed records and unknown tags are skipped.
 * Texts point into the chunk. A record's list, such as a stack's frames, is decoded only on
 * request, by the record_next_*() call that its struct names. */
#ifndef CAPTURE_READ_RECORDS_H
#define CAPTURE_READ_RECORDS_H

#include "capture/format.h"
#include "capture/read/fields.h"
#include "capture/records.h"

struct sample_record {
    uint64_t context, node; /* node 0 has no frames */
    uint64_t us;            /* since the stream's start */
    uint64_t weight;
};

/* Then record_next_node(). */
struct stack_record {
    uint64_t parent; /* 0 for the thread's root */
};

struct truncation_record {
    uint64_t node;
    struct record_text reason;
};

/* Then record_next_label(). */
struct context_record {
    uint64_t id, metric;
    uint64_t kind; /* enum sigwalk_sample_kind */
    uint32_t tid;
    struct record_text thread_name;
};

struct metric_record {
    uint64_t id;
    struct record_text name, unit;
    uint64_t period;
    uint64_t series; /* of a LIVE_METRIC */
};

/* Of the next sample. */
struct amount_record {
    uint64_t amount, block;
};

struct block_record {
    uint64_t id, context, node;
    int64_t us; /* below 0 if it began in an earlier stream */
    uint64_t weight, amount;
};

struct block_change_record {
    uint64_t id, metric, us, weight;
};

struct module_record {
    uint64_t id;
    struct recorded_module module;
};

struct name_record {
    uint64_t id;
    struct record_text holder, method, signature, file;
    struct record_text runtime; /* CAPTURE_DEFAULT_RUNTIME if the writer named none */
};

/* Then record_next_argument(). */
struct process_record {
    uint32_t parent_pid, machine;
    uint64_t start_ns, start_up_ns;
};

struct counters_record {
    uint64_t dropped, walk_ns, reentries, backoffs;
};

/* Then record_next_export(). */
struct exports_record {
    uint64_t module;
};

struct end_record {
    uint64_t us;
    uint64_t exec_cpu_ns; /* the process's CPU clock before an exec, else 0 */
};

/* Then record_next_branch(). */
struct branches_record {
    uint32_t tid;
};

/* An id that a record defines is in range. One that it refers to may be any number. */
struct record {
    enum record_tag tag;
    union {
        struct sample_record sample;
        struct stack_record stack;
        struct truncation_record truncation;
        struct context_record context;
        struct metric_record metric;
        struct amount_record amount;
        struct block_record block;
        struct block_change_record change;
        struct module_record module;
        struct name_record name;
        struct process_record process;
        struct counters_record counters;
        struct record_text note;
        uint64_t pushed_end;
        struct exports_record exports;
        struct end_record end;
        struct symbols_subject symbols; /* then record_next_site() */
        struct branches_record branches;
    };
};

/* Its fields are private to this folder. */
struct record_reader {
    struct fields payload;
    struct fields fields; /* the rest of the current record */
    size_t items_left;    /* in its list */
    uint64_t next_node;
    uint64_t site_address, text_count;
    uint64_t last_us, last_weight; /* from which the next sample's are counted */
    bool in_short_sample;          /* whose stack has been given, and whose time comes next */
    uint64_t short_context;        /* of that sample */
    bool met_malformed;
};

void record_reader_init(struct record_reader *reader, struct fields payload);

/* Returns false at the end of the chunk. */
bool record_next(struct record_reader *reader, struct record *record);

static inline uint64_t take_short_context(struct fields *payload, uint8_t tag)
{
    return tag & SHORT_CONTEXT ? tag & SHORT_CONTEXT : take_number(payload);
}

static inline bool end_short_sample(struct record_reader *reader, struct sample_record *sample)
{
    sample->us = reader->last_us += take_number(&reader->payload);
    sample->weight = reader->last_weight = take_number(&reader->payload) * SHORT_WEIGHT_UNIT;
    return !reader->payload.broken;
}

/* A plain sample is one whose stack is already defined. */
static inline bool is_plain_sample(uint8_t tag)
{
    return tag == RECORD_SAMPLE || (tag & (SHORT_SAMPLE | SHORT_HAS_STACK)) == SHORT_SAMPLE;
}

static inline bool decode_plain_sample(struct record_reader *reader, uint8_t tag,
                                       struct sample_record *sample)
{
    if (tag == RECORD_SAMPLE) {
        sample->context = take_number(&reader->payload);
        sample->node = take_number(&reader->payload);
        sample->us = reader->last_us += take_signed(&reader->payload);
        sample->weight = reader->last_weight += take_signed(&reader->payload);
        return !reader->payload.broken;
    }
    sample->context = take_short_context(&reader->payload, tag);
    sample->node = take_number(&reader->payload);
    return end_short_sample(reader, sample);
}

/* An inline shortcut for the most common record. When it returns false, call record_next(). */
static inline bool record_next_plain_sample(struct record_reader *reader,
                                            struct sample_record *sample)
{
    return fields_left(&reader->payload) && is_plain_sample(*reader->payload.next) &&
           decode_plain_sample(reader, take_byte(&reader->payload), sample);
}

/* Whether the current record has been well formed, as far as its list has been read. */
static inline bool record_is_intact(const struct record_reader *reader)
{
    return !reader->fields.broken;
}

/* At the end of the chunk: whether all that was read of it was well formed. */
static inline bool records_were_intact(const struct record_reader *reader)
{
    return !reader->met_malformed && record_is_intact(reader) && !reader->payload.broken;
}

struct recorded_frame {
    unsigned kind, flags; /* enum sigwalk_frame_kind, enum sigwalk_frame_flag */
    /* A native frame's address is within its module, or is a pc if the module is 0. */
    uint64_t module, address;
    /* Frames of other kinds have these. The name is 0 when it is unknown. */
    uint64_t name;
    int32_t position;
    uint32_t line;
};

struct recorded_export {
    uint64_t address, size;
    struct record_text name;
};

/* A named address. The texts of a SYMBOLS record are numbered from 0 as they first appear. */
struct recorded_site {
    uint64_t address;
    size_t depth, new_text_count;
    struct {
        size_t name, file; /* the numbers of texts */
        uint32_t line;
    } frames[CAPTURE_MAX_INLINE_DEPTH]; /* the innermost first */
    struct record_text new_texts[2 * CAPTURE_MAX_INLINE_DEPTH];
};

/* Each returns false at the end of the list, or at a malformed item. */
bool record_next_node(struct record_reader *reader, uint64_t *node, struct recorded_frame *frame);
bool record_next_label(struct record_reader *reader, struct record_text *key,
                       struct record_text *value);
bool record_next_argument(struct record_reader *reader, struct record_text *argument);
bool record_next_export(struct record_reader *reader, struct recorded_export *function);
bool record_next_site(struct record_reader *reader, struct recorded_site *site);
bool record_next_branch(struct record_reader *reader, struct recorded_frame *from,
                        struct recorded_frame *to);

#endif
