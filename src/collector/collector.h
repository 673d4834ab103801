/* The writer of `sigwalk record`. It runs in that command, outside the processes that it records,
 * so they get no thread of ours, open no file, and lose nothing when they crash.
 *
 * It works on a thread of its own, which inherits the starter's signal mask. While that runs, only
 * collector_serve() may be called, and `process_count` read. */
#ifndef COLLECTOR_COLLECTOR_H
#define COLLECTOR_COLLECTOR_H

#include "collector/absentees.h"
#include "collector/observers.h"
#include "collector/recorded_process.h"

struct collector {
    const struct options *options;
    struct arena arena;
    struct capture_files files;
    struct absentees absentees;
    struct observers observers;
    GPtrArray *processes; /* struct recorded_process, in the order that they came */
    struct recorded_process **by_channel;
    struct capture_file *common_file; /* held open, if all processes share one */
    GPtrArray *problems;              /* what was lost, for the user */

    enum gate gate;
    uint64_t turn_start_ns, next_turn_ns, end_ns, next_flush_ns; /* on CLOCK_MONOTONIC */
    GThread *thread;
    atomic_bool must_pause;
    atomic_uint process_count; /* with the observers */
    bool has_seen_process;
};

/* `options` is kept. `tmp` is the processes' /tmp. `finish` is
 * called, on either thread, with each file that is complete. False, with errno set, if there can be
 * no shared memory. */
bool collector_init(struct collector *collector, const struct options *options, int tmp,
                    capture_finisher *finish, void *finish_data);

/* The options for the agents: the collector keeps those about files and times to itself. */
struct options collector_agent_options(const struct collector *collector);

/* Opens the first file, unless its name needs a pid. Returns NULL, or a line that the caller frees.
 */
char *collector_begin(struct collector *collector);

/* Starts the thread, and stops it. After a pause, everything so far is in the files. */
void collector_run(struct collector *collector);
void collector_pause(struct collector *collector);

/* Waits up to `timeout_ms`, or -1 for ever, until `fd` can be read, and returns whether it can.
 * Meanwhile it hands the arena to the processes that ask for it. */
bool collector_serve(struct collector *collector, int fd, int timeout_ms);

/* For a paused collector: the names of the processes that still run and are being recorded, which
 * the caller frees; NULL if there are none. Those that are just starting get a moment to join, and
 * with `waits_for_stragglers`, those that are just ending get a moment to go. */
char *collector_survivors(struct collector *collector, bool waits_for_stragglers);

/* For a paused collector: returns what was lost since the last call, which the caller frees. */
GPtrArray *collector_take_problems(struct collector *collector);

/* For a paused collector: ends the recording, and finishes its files. */
void collector_end(struct collector *collector);

#endif
