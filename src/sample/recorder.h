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

/* Before any sample: the process's CPU clock now, for readers to count what came before. */
void recorder_count_start_up(struct recorder *recorder, uint64_t cpu_ns);

/* A sample's frames must be an array of this version's struct. `period` is the metric's sampling
 * period, or 0 for an exact measurement. */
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

struct recorder_tally {
    uint64_t written, lost; /* samples */
    uint64_t lost_cpu_ns;
};

/* What became of the samples that were flushed since the last call. */
struct recorder_tally recorder_take_tally(struct recorder *recorder);

/* These mark the stream as whole, and flush. The process's CPU clock goes on across an exec, so
 * that end says how much of it the stream has accounted for. */
int recorder_finish(struct recorder *recorder);
int recorder_finish_for_exec(struct recorder *recorder, uint64_t cpu_ns);

void recorder_destroy(struct recorder *recorder);

#endif
