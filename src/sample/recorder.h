/* Turns samples into one stream of a capture. A recorder is used by one thread at a time. It
 * maps its memory once, of a fixed size, and never calls malloc. */
#ifndef SAMPLE_RECORDER_H
#define SAMPLE_RECORDER_H

#include <sigwalk/sampler.h>

#include <stdbool.h>

struct recorder;

/* Appends to the file at `path`, which must be absolute. Holds no descriptor between flushes
 * unless recorder_use_descriptor() gives it one. Returns NULL with errno set. */
struct recorder *recorder_create(const char *path);

/* Writes to `fd`, which the caller owns, from now on; -1 goes back to opening the path. */
void recorder_use_descriptor(struct recorder *recorder, int fd);

/* `period` is the metric's sampling period, or 0 for an exact measurement. */
void recorder_add_sample(struct recorder *recorder, const struct sigwalk_sample *sample,
                         uint64_t period);

struct recorder_counters {
    uint64_t dropped, walk_ns, reentries, backoffs;
};

void recorder_add_counters(struct recorder *recorder, const struct recorder_counters *added);

/* A warning for reports to show. */
void recorder_add_note(struct recorder *recorder, const char *text);

/* `ends` holds two native frames, from and to, for each of `count` branches. */
void recorder_add_branches(struct recorder *recorder, int32_t tid, const struct sigwalk_frame *ends,
                           size_t count);

/* Returns 0 or a negative errno. Samples that could not be written count as dropped. */
int recorder_flush(struct recorder *recorder);

/* How many samples have reached the file, and how many never will. */
void recorder_totals(const struct recorder *recorder, uint64_t *written, uint64_t *lost);

/* Marks the stream as whole, and flushes. */
int recorder_finish(struct recorder *recorder);

void recorder_destroy(struct recorder *recorder);

#endif
