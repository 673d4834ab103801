/* Turns samples into one stream of a capture. An encoder is used by one thread at a time. It
 * maps its memory once, of a fixed size, and never calls malloc. */
#ifndef CAPTURE_WRITE_ENCODER_H
#define CAPTURE_WRITE_ENCODER_H

#include "capture/write/code_lookup.h"

#include <sigwalk/sampler.h>

#include <stdbool.h>

struct encoder;

enum { MAX_ARGUMENT_BYTES = 16384 };

/* Whose stream it is. */
struct process_image {
    uint32_t pid, parent_pid, machine;
    uint64_t start_ns, start_real_ns; /* the stream's start, on CLOCK_MONOTONIC and since 1970 */
    uint64_t start_up_ns; /* the process's CPU clock then, if earlier time counts; else 0 */
    size_t argument_bytes;
    char arguments[MAX_ARGUMENT_BYTES]; /* each ends with a NUL */
};

/* Appends to the file at `path`, which must be absolute. Holds no descriptor between flushes
 * unless encoder_use_descriptor() gives it one. `lookup` is kept. Returns NULL with errno set. */
struct encoder *encoder_create(const char *path, const struct code_lookup *lookup);

/* For the caller to fill in, before anything is added. It starts as zero, and at the present. */
struct process_image *encoder_image(struct encoder *encoder);

/* Writes to `fd`, which the caller owns, from now on; -1 goes back to opening the path. */
void encoder_use_descriptor(struct encoder *encoder, int fd);

/* A sample's frames must be an array of this version's struct. `period` is the metric's sampling
 * period, or 0 for an exact measurement. */
void encoder_add_sample(struct encoder *encoder, const struct sigwalk_sample *sample,
                        uint64_t period);

/* A metric whose samples are blocks, which count for as long as they are held, has a `series`: a
 * number, not 0, that all streams of one process's recording share. */
struct encoder_metric {
    const char *name, *unit;
    uint64_t period, series;
};

/* Makes a metric known that may have no sample. */
void encoder_add_metric(struct encoder *encoder, const struct encoder_metric *metric);

/* Begins a block that holds the sample's weight, which may be 0. Its time may be before the
 * stream's start. The sample's own metric is ignored. */
void encoder_add_block(struct encoder *encoder, const struct encoder_metric *metric, uint64_t id,
                       const struct sigwalk_sample *sample);

/* A weight of 0 ends the block. */
void encoder_change_block(struct encoder *encoder, const struct encoder_metric *metric, uint64_t id,
                          uint64_t weight, uint64_t time_ns);

struct encoder_counters {
    uint64_t dropped, walk_ns, reentries, backoffs;
};

void encoder_add_counters(struct encoder *encoder, const struct encoder_counters *added);

/* A warning for reports to show. */
void encoder_add_note(struct encoder *encoder, const char *text);

/* `ends` holds two native frames, from and to, for each of `count` branches. */
void encoder_add_branches(struct encoder *encoder, int32_t tid, const struct sigwalk_frame *ends,
                          size_t count);

/* Returns 0 or a negative errno. Samples that could not be written count as dropped. */
int encoder_flush(struct encoder *encoder);

struct encoder_tally {
    uint64_t written, lost; /* samples */
    uint64_t lost_cpu_ns;
};

/* What became of the samples that were flushed since the last call. */
struct encoder_tally encoder_take_tally(struct encoder *encoder);

/* These mark the stream as whole, and flush. The process's CPU clock goes on across an exec, so
 * that end says how much of it the stream has accounted for. */
int encoder_finish(struct encoder *encoder);
int encoder_finish_for_exec(struct encoder *encoder, uint64_t cpu_ns);

void encoder_destroy(struct encoder *encoder);

#endif
