/* The memory that `sigwalk record` shares with the processes that it records. It is one file: a
 * header, and then a channel for each process.
 *
 * Any of those processes can write to all of it, and they may have different privileges. So it
 * holds no pointer, and neither side trusts a size or an index that it reads there. */
#ifndef EVENTS_HANDLER_ARENA_H
#define EVENTS_HANDLER_ARENA_H

#include "events/handler/event.h"
#include "events/handler/queue.h"
#include "walk/debug_frames.h"

enum {
    ARENA_VERSION = 3,
    MAX_CHANNELS = 16384,
    MAX_ANNOUNCEMENTS = 256,
    MAX_OBSERVER_REQUESTS = 1024,
    MAX_THREADS_TO_ADOPT = 16,
    MAX_FRAME_INDEXES = 256,
    /* Multiples of the largest page. */
    ARENA_HEADER_SIZE = 128 << 10,
    CHANNEL_HEADER_SIZE = 64 << 10,
    FRAME_INDEXES_OFFSET = CHANNEL_HEADER_SIZE + QUEUE_SIZE,
    CHANNEL_SIZE = FRAME_INDEXES_OFFSET + MAX_FRAME_INDEX_SIZE
};

/* For --delay and --duration. */
enum gate { GATE_NOT_YET, GATE_OPEN, GATE_SHUT };

/* A channel's word holds one of these below the number of the claim. The process takes it from
 * free to ended, and the collector back to free. */
enum channel_phase { CHANNEL_FREE, CHANNEL_CLAIMED, CHANNEL_OPEN, CHANNEL_ENDED, CHANNEL_PHASES };

/* A program that is being started. Its agent withdraws the entry, so the collector can name those
 * that never got one. */
enum announcement_phase { ANNOUNCEMENT_FREE, ANNOUNCEMENT_BUSY, ANNOUNCEMENT_MADE };
struct announcement {
    atomic_uint phase;
    uint32_t obstacle;   /* enum preload_obstacle */
    uint32_t serial;     /* tells one use of the entry from the next */
    uint8_t is_observed; /* it is to be sampled from outside */
    char program[115];   /* the last part of its path */
};

/* Why a process is to get an observer, which samples it from outside. */
enum observer_reason {
    OBSERVE_CHILD,       /* or the process that the user named */
    OBSERVE_NEW_PROGRAM, /* it has called exec */
    OBSERVE_AFTER_EXEC,  /* it has the agent, and is about to call exec */
    OBSERVE_STACKS,      /* for one look at every thread */
    OBSERVER_REASONS
};

struct arena_header {
    uint32_t version, channel_count;
    uint64_t pid_namespace; /* the collector's, as an inode */
    atomic_uint gate;
    atomic_uint alarm;     /* a futex: 1 asks the collector to wake */
    atomic_uint collector; /* a robust futex, which the kernel marks when the collector dies */
    atomic_uint claims, channels_used, announcements_used;
    atomic_uint newcomers; /* forked children and new programs that have yet to open a channel */
    atomic_uint refusals;  /* processes that found no channel free */
    atomic_uint problem_phase;          /* enum announcement_phase */
    char problem[256];                  /* why an agent could not start */
    atomic_uint channels[MAX_CHANNELS]; /* futexes */
    struct announcement announcements[MAX_ANNOUNCEMENTS];
    atomic_bool has_observer_requests;
    atomic_uint observer_requests[MAX_OBSERVER_REQUESTS]; /* a pid above a reason, or 0 */
};

/* What a process says of itself, before its channel opens. */
struct channel_owner {
    int32_t pid, parent_pid; /* as it sees them */
    int32_t observer;        /* the pid of the one that writes the channel for it, or 0 */
    uint32_t machine;
    int32_t signal;
    uint8_t has_other_pid_namespace, finds_own_threads, measures_cpu_time, counts_start_up;
    uint64_t start_ns, start_real_ns, start_cpu_ns; /* its own three clocks, at one moment */
    uint64_t hidden_start, hidden_end;
    uint64_t wake_cookie; /* a signal with this value has it adopt threads, and take no sample */
    uint32_t text_size;
    char text[4096 + 16384]; /* the program's path and then its arguments, each with a NUL */
};

/* The start of a channel. Its queue follows at CHANNEL_HEADER_SIZE. */
struct channel_header {
    struct queue_positions positions;
    atomic_bool has_threads_to_adopt;
    atomic_bool is_paused;
    atomic_uint frame_index_count;
    struct channel_counters counters;
    _Atomic int32_t threads_to_adopt[MAX_THREADS_TO_ADOPT];
    atomic_uint flushes_asked, flushes_done; /* the second is a futex */
    uint64_t cpu_ns_at_exec;                 /* set before the channel ends */
    struct channel_owner owner;
    /* The .debug_frame of its modules, from the collector. Offsets are from FRAME_INDEXES_OFFSET.
     */
    struct {
        uint32_t module, offset;
    } frame_indexes[MAX_FRAME_INDEXES];
};

_Static_assert(sizeof(struct arena_header) <= ARENA_HEADER_SIZE, "the header fits");
_Static_assert(sizeof(struct channel_header) <= CHANNEL_HEADER_SIZE, "a channel's header fits");

static inline void raise_to(atomic_uint *count, unsigned least)
{
    for (unsigned now = atomic_load(count); now < least;)
        if (atomic_compare_exchange_weak(count, &now, least))
            return;
}

static inline uint64_t channel_offset(uint32_t index)
{
    return ARENA_HEADER_SIZE + (uint64_t)index * CHANNEL_SIZE;
}

/* The collector cannot read the walker's tables, so each id is defined in the queue before the
 * first event that uses it. Strings follow a definition, each with its NUL. */
enum definition_kind {
    DEFINE_MODULE = 0x80, /* the build id's bytes, and then the path */
    DEFINE_NAME,          /* holder, method, signature and file */
    DEFINE_RUNTIME,       /* its name */
    DEFINE_METRIC,        /* name, unit and live name */
    DEFINE_NOTE           /* a warning; it has no id */
};

enum { MAX_MODULE_ID = 1 << 14, MAX_NAME_ID = 1 << 20, MAX_RUNTIME_ID = 64 };

struct definition {
    uint8_t kind; /* in the place of an event's */
    uint8_t build_id_size;
    uint32_t id;
    uint64_t bias, start, end; /* of a module */
    uint64_t period, series;   /* of a metric */
};

#endif
