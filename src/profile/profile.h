/* A profile: the named, aggregated stacks of one or more captures. Its memory grows with distinct
 * stacks, not with samples. Everything here belongs to the profile and is read-only to reports.
 *
 * Strings are never NULL, and are valid UTF-8 with no control characters. They still come from
 * the profiled program: quote them for the format that you write. Each `id` is an index into the
 * profile's array of that type. */
#ifndef PROFILE_PROFILE_H
#define PROFILE_PROFILE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum code_kind {
    KIND_NATIVE,
    KIND_VM,   /* native code of a runtime, such as libjvm */
    KIND_STUB, /* code that a runtime generated for its own use */
    KIND_INTERPRETED,
    KIND_C1, /* HotSpot's two compilers */
    KIND_C2,
    KIND_BASELINE, /* the same tiers in any other runtime */
    KIND_OPTIMIZED,
    KIND_INLINED, /* a method or a native function, compiled into its caller */
    KIND_MARKER,  /* not code: [truncated:REASON], [unsampled], [dropped], [hidden]... */
    KIND_COUNT
};

/* LANGUAGE_NONE is for markers, stubs and the frames of other runtimes. */
enum language {
    LANGUAGE_JAVA,
    LANGUAGE_PYTHON,
    LANGUAGE_GO,
    LANGUAGE_JS,
    LANGUAGE_NATIVE,
    LANGUAGE_NONE
};

/* An ELF file, however many processes loaded it. Addresses are the file's own virtual ones. */
struct mapping {
    uint32_t id;
    const char *path;
    const char *name;     /* the path's last part */
    const char *build_id; /* in hex; empty when there is none */
    uint64_t start, end;
};

struct function {
    uint32_t id;
    const char *name;              /* main, ns::Type::method or java.util.HashMap.get */
    const char *file;              /* of its source; may be empty */
    const struct mapping *mapping; /* NULL outside ELF files */
    /* A runtime's methods have all three and its stubs have `method`. Otherwise they are empty. */
    const char *holder, *method, *signature;
    const char *runtime;    /* the plug-in that named it, such as HotSpot; empty for native code */
    const char *plain_name; /* `name`, without the " (FILE)" or " [RUNTIME]" added to it */
    bool is_imported;       /* from pprof or collapsed text, which do not tell its runtime */
};

struct source_frame {
    const struct function *function;
    const char *file; /* that holds `line` */
    uint32_t line;    /* or 0 */
    enum code_kind kind;
};

/* A place in the code. A runtime's inlined methods each have a location of their own. */
struct location {
    uint32_t id;
    int32_t position;              /* a method's bytecode index, or -1 */
    const struct mapping *mapping; /* NULL outside ELF files */
    uint64_t address;              /* within the running instruction or the call; 0 for methods */
    bool guessed;
    uint32_t frame_count;              /* at least 1 */
    const struct source_frame *frames; /* the innermost inlined function first */
};

/* A node of the stack tree: a location and, through `parent`, its callers. Stack 0 is the empty
 * stack and has no location. A parent's index is below its children's. */
struct stack {
    uint32_t parent;
    uint32_t location;
};

/* One process image: `exec` starts another with the same pid. */
struct process {
    uint32_t id;
    uint32_t pid, parent_pid;
    uint32_t stream;  /* with the pid, what a capture knows it by */
    uint32_t machine; /* EM_X86_64 and so on */
    const char *name;
    const char *command;
    uint64_t start_ns; /* since 1970 */
};

struct thread {
    uint32_t id;
    uint32_t tid;     /* 0 for time that belongs to no known thread */
    const char *name; /* the last that it had */
    const char *pool; /* its name, with a * for each number that tells it from threads like it */
    const struct process *process;
};

struct amount {
    uint64_t weight;
    uint64_t samples; /* 0 for weight that no sample stands for */
};

/* The units that reports know how to scale. A metric may have any other. */
#define UNIT_NANOSECONDS "nanoseconds"
#define UNIT_BYTES "bytes"
#define UNIT_COUNT "count"

struct metric {
    uint32_t id;
    const char *name; /* cpu, off-cpu, a perf event, calls, instructions or time */
    const char *unit;
    bool chosen;     /* part of the profile's value */
    uint64_t period; /* 0 for an exact measurement */
    struct amount total;
    /* Its samples are the blocks that are still held at the end, as with nativelive and live. Then
     * the rest give the most that was held at once, and how long after the input's start. */
    bool is_live;
    uint64_t peak, peak_ns;
    uint64_t *levels; /* the most in each slice of the timeline, or NULL */
};

/* What samples have in common besides their stack. */
struct context {
    uint32_t id;
    const struct metric *metric;
    const struct thread *thread; /* NULL without DETAIL_THREADS */
    const char *const *labels;   /* key, value, key, value...; none without DETAIL_LABELS */
    uint32_t label_count;        /* of pairs */
};

/* All samples with one stack, which is never stack 0, and one context. */
struct tally {
    uint32_t stack, context;
    struct amount amount;
};

/* Part of a tally that fell in one slice of the timeline. The same slice may have further parts. */
struct slice {
    uint32_t tally;
    uint32_t index; /* it began at start_ns + index * slice_ns */
    struct amount amount;
};

struct truncation_count {
    const char *reason;
    uint64_t samples;
};

/* Of the samples that passed the filters, except the counters, which captures keep per process. */
struct totals {
    uint64_t samples, complete, guessed, truncated, frames;
    uint64_t cpu_ns, off_cpu_ns, unsampled_ns;
    uint64_t threads, processes;
    uint64_t dropped, walk_ns, reentries, backoffs; /* the counters */
    GArray *truncations;                            /* struct truncation_count, largest first */
};

/* What reports show, as --value chose it. */
struct value {
    const char *name; /* a metric's, "wall" or "samples" */
    const char *unit;
    bool counts_samples;
    bool is_exact;
    struct amount total;
};

/* A jump, call or return of an instruction trace. */
struct branch {
    uint32_t tid;
    uint32_t from, to; /* locations */
};

struct profile {
    GPtrArray *mappings, *functions, *locations, *processes, *threads, *metrics, *contexts;
    GArray *stacks;   /* struct stack */
    GArray *tallies;  /* struct tally, of every metric: see tally_value() */
    GArray *slices;   /* struct slice; empty without DETAIL_TIMELINE or when samples have no time */
    GArray *branches; /* struct branch, in order; empty without DETAIL_BRANCHES */
    GPtrArray *notes; /* warnings, as strings */
    const char *command;                      /* the first process's; may be empty */
    uint64_t start_ns, duration_ns, slice_ns; /* the start is since 1970; all 0 when unknown */
    const char *filters; /* and shaping, as the flags that asked for them; empty for none */
    uint32_t slice_count;
    bool has_text_input;
    struct totals totals;
    struct value value;
    struct builder *builder;
};

/* Distinctions that cost time or memory, and so are kept only on request. */
enum detail {
    DETAIL_THREADS = 1,
    DETAIL_LABELS = 2,
    DETAIL_TIMELINE = 4,
    DETAIL_BRANCHES = 8,
    DETAIL_ALL_METRICS = 16 /* the report shows them all, so none is noted as left out */
};

/* Gets the debug file with this build id, in hex, from elsewhere; `file` is the binary that needs
 * it. Returns its path, to g_free(), or NULL. */
typedef char *debug_fetcher(const char *file, const char *build_id);

/* Zero means the default, or no filter. Lists end with NULL. */
struct profile_request {
    unsigned detail;
    const char *value;
    const char *const *threads;        /* any of these tids or globs of names */
    const char *const *processes;      /* any of these pids or globs of names */
    const char *const *labels;         /* KEY or KEY=GLOB: for each key, any of them */
    const char *const *matching;       /* regular expressions: each must match a frame */
    const char *const *excluding;      /* none may match a frame */
    uint64_t from_ns, to_ns;           /* since the start */
    const char *from_clock, *to_clock; /* in their place: see clock_time.h */
    uint64_t first_byte, end_byte;     /* keeps the samples that a capture stores between these */
    bool text_is_time;                 /* collapsed input is CPU time in nanoseconds, not a count */
    /* Shaping. Each list has regular expressions, of which any may match. */
    const char *const *focusing; /* keeps stacks with a match, from the outermost one inwards */
    const char *const *hiding;   /* drops the frames that match */
    const char *const *showing;  /* drops the frames that do not */
    unsigned languages;          /* a bit for each enum language that is kept */
    bool no_inline;
    bool signatures;    /* adds their parameters to the names of C++ functions and Java methods */
    bool repeats_notes; /* makes was_told() false */
    bool repeats_findings; /* the same, for the notes that come from reading and not from recording
                            */
    const char *group_label; /* the key of BY_LABEL: contexts keep this label even without detail */
    const char *description; /* for the profile's `filters` */
    void (*progress)(const char *step, uint64_t done, uint64_t total);
    debug_fetcher *fetch; /* without one, loading never uses the network */
};

/* Reads and merges captures, pprof and collapsed text. `paths` ends with NULL; "-" is standard
 * input. The request must outlive the profile. Returns NULL and sets `error` when it cannot; its
 * code is an errno if a file could not be read, else 0. */
struct profile *profile_load(const char *const *paths, const struct profile_request *request,
                             GError **error);
void profile_free(struct profile *profile);

struct timed_sample {
    uint32_t stack, context;
    uint64_t time_ns; /* since 1970, or 0 when unknown */
    struct amount amount;
    uint64_t own_amount; /* of the one allocation or wait that was sampled, or 0 */
    uint64_t block;      /* its id within its process and metric, or 0 */
};

/* Reads the input again, and visits each sample behind the tallies in the order stored. The
 * release of a block comes as a sample of its live metric, with stack 0 and no amount. */
void profile_each_sample(const struct profile *profile,
                         void (*visit)(const struct timed_sample *sample, void *data), void *data);

/* A tally's or a slice's share of the profile's value: nothing for a metric that is not chosen. */
struct amount profile_value(const struct profile *profile, uint32_t context, struct amount amount);

/* "native", "vm", "stub", "interpreted", "c1", "c2", "baseline", "optimized", "inlined" or
 * "marker". */
const char *code_kind_name(enum code_kind kind);

/* Sets `error` to one line for the user, and returns false. */
G_GNUC_PRINTF(2, 3) bool fail(GError **error, const char *format, ...);

static inline bool has_time_range(const struct profile_request *request)
{
    return request->from_ns || request->to_ns || request->from_clock || request->to_clock;
}

static inline bool is_off_cpu(const struct metric *metric)
{
    return strcmp(metric->name, "off-cpu") == 0;
}

/* Whether a call caused its samples, such as an allocation or a wait for a lock. */
static inline bool is_of_calls(const struct metric *metric)
{
    static const char *const names[] = {"nativemem", "alloc", "lock", "nativelock", NULL};
    return metric->is_live || g_strv_contains(names, metric->name);
}

/* Whether the command that made the input has shown this note to the user. */
bool was_told(const struct profile *profile, const char *note);

/* NULL if the profile lacks it. */
const struct metric *metric_named(const struct profile *profile, const char *name);

static inline bool is_time_unit(const char *unit)
{
    return strcmp(unit, UNIT_NANOSECONDS) == 0;
}

/* Whether Java's conventions must not be applied to it. A method with no runtime, as from
 * collapsed text, is taken for Java's. */
static inline bool is_of_other_runtime(const struct function *function)
{
    return *function->runtime && strcmp(function->runtime, "HotSpot") != 0;
}

/* `mapping` may be NULL. */
static inline bool is_kernel(const struct mapping *mapping)
{
    return mapping && strcmp(mapping->path, "[kernel]") == 0;
}

static inline bool is_python(const struct function *function)
{
    return strcmp(function->runtime, "CPython") == 0;
}

static inline struct stack stack_at(const struct profile *profile, size_t index)
{
    return g_array_index(profile->stacks, struct stack, index);
}

static inline const struct tally *tally_at(const struct profile *profile, size_t index)
{
    return &g_array_index(profile->tallies, struct tally, index);
}

static inline const struct location *location_at(const struct profile *profile, size_t id)
{
    return g_ptr_array_index(profile->locations, id);
}

static inline const struct context *context_at(const struct profile *profile, size_t id)
{
    return g_ptr_array_index(profile->contexts, id);
}

static inline struct amount tally_value(const struct profile *profile, const struct tally *tally)
{
    return profile_value(profile, tally->context, tally->amount);
}

static inline void amount_add(struct amount *sum, struct amount more)
{
    sum->weight += more.weight;
    sum->samples += more.samples;
}

#endif
