/* A stream is one process's part of a capture. This adds its decoded records to the profile. */
#ifndef PROFILE_STREAM_H
#define PROFILE_STREAM_H

#include "profile/builder.h"

struct stream {
    struct builder *builder;
    struct process *process;
    uint16_t dictionary;
    GHashTable *definitions;     /* by type and id */
    GArray *contexts;            /* that the definitions index */
    uint32_t first_contexts[64]; /* the definitions of low ids, to save each sample a look-up */
    const struct metric *metric; /* the last defined: it stands in for a lost one */
    GHashTable *holdings;        /* by metric */
    struct amount_record next;   /* the next sample's own */
    uint64_t last_ns;            /* of the last sample, or of the end */
    bool is_skipping;            /* its definitions are wanted, but not its samples */
    bool began, ended;
    uint64_t earlier_cpu_ns; /* that the same process recorded before an exec; all, if unknown */
    uint64_t exec_cpu_ns;    /* the process's clock when it ended for an exec */
};

/* `earlier` is the last stream with the same pid, or NULL. */
struct stream *stream_new(struct builder *builder, uint32_t pid, uint32_t id,
                          const struct stream *earlier);
void stream_free(struct stream *stream);

/* Adds the records of one chunk. */
void stream_add_records(struct stream *stream, uint16_t dictionary, struct record_reader *reader);

#endif
