/* One process image that has a channel: moves its events into its stream of a capture. */
#ifndef COLLECTOR_RECORDED_PROCESS_H
#define COLLECTOR_RECORDED_PROCESS_H

#include "collector/arena.h"
#include "collector/capture_files.h"
#include "collector/channel_reader.h"
#include "collector/thread_watch.h"
#include "writer/event_sample.h"

struct recorded_process {
    uint32_t index, claim; /* of its channel */
    struct channel_header *header;
    struct channel_owner *owner; /* a checked copy */
    pid_t pid;                   /* as we see it, or 0 */
    uint64_t clock_offset_ns;    /* from its CLOCK_MONOTONIC to ours, in a time namespace */
    struct channel_reader reader;
    GHashTable *thread_names; /* by tid: the last that a sample had */
    struct ledger ledger;
    bool loops; /* a later stream will need the ledger */
    struct thread_watch watch;
    uint64_t next_look_ns;

    /* On its CPU clock: the last reading, what its events add up to, and how much more than that
     * has been put down as unsampled in advance. */
    uint64_t cpu_ns, reported_cpu_ns, advanced_cpu_ns;
    uint64_t unreported_at_last_look_ns;

    /* While it has a stream. */
    struct encoder *encoder;
    struct capture_file *file;
    size_t notes_written;
    struct encoder_counters counters_written;
    bool has_had_stream, has_been_visited;
    bool is_superseded; /* by its next program, before its observer has noticed */
};

/* NULL if there is no memory to look at the channel. */
struct recorded_process *process_open(const struct arena *arena, uint32_t index, uint32_t claim);
void process_close(struct recorded_process *process, const struct arena *arena);

/* What it calls its program, for messages. */
const char *process_name(const struct recorded_process *process);

/* Starts a stream in the file, at `start_ns` or at the process's own start if that is later. */
void process_begin_stream(struct recorded_process *process, struct capture_file *file,
                          uint64_t start_ns);
void process_end_stream(struct recorded_process *process, uint64_t cpu_ns_at_exec);

/* Empties the queue, into the stream if there is one. */
void process_drain(struct recorded_process *process);
void process_flush(struct recorded_process *process);

/* Reads its CPU clock, and looks for threads if time is going unsampled. False once it has gone. */
bool process_check(struct recorded_process *process, uint64_t now_ns);

/* Puts down as unsampled the CPU time that it has used and not reported: all of it if `is_final`,
 * and else what no sample could still come for. */
void process_settle(struct recorded_process *process, bool is_final);

#endif
