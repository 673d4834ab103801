/* Builds a profile. Each `intern` call returns the one object that equals its arguments, whose
 * strings must themselves be interned. */
#ifndef PROFILE_BUILDER_H
#define PROFILE_BUILDER_H

#include "capture/read/records.h"
#include "profile/profile.h"

/* The input is read once for each pass that is needed. */
enum pass { PASS_FIND_START, PASS_COUNT, PASS_REPLAY };

/* What the builder knows of a stack. */
struct stack_facts {
    uint32_t depth;
    uint32_t root; /* the outermost location */
    bool guessed;
    bool unwanted; /* by the frame filters */
    /* Most samples have the same context as the previous one with this stack. They are summed
     * here, which saves a cache miss, and reach their tally when the context changes or at
     * settle_tallies(). */
    uint32_t context; /* plus 1 */
    uint32_t tally;
    struct amount unsettled;
};

struct latest_slice {
    uint32_t id; /* among the profile's slices, plus 1 */
    uint32_t index;
};

enum { WAITING_SAMPLES = 8 };

struct builder {
    struct profile *profile;
    const struct profile_request *request;
    struct filter *filter;
    GArray *inputs; /* struct input */
    enum pass pass;
    void (*visit)(const struct timed_sample *sample, void *data); /* in PASS_REPLAY */
    void *visit_data;
    uint64_t first_ns, last_ns; /* the span of the input */
    uint64_t time_count;        /* of the times met so far, which is about that of samples */
    uint64_t from_ns, to_ns;    /* the part of it that is wanted */

    GStringChunk *strings;
    GPtrArray *blocks;
    const char *empty;
    GHashTable *objects, *stack_ids, *tally_ids, *note_set;
    GHashTable *told;           /* the notes that were shown, without their digits */
    GHashTable *recorded_notes; /* those of the input itself, likewise */
    GHashTable *tids, *pids;    /* that passed the filters */
    GArray *facts;              /* struct stack_facts */
    GArray *latest_slices;      /* struct latest_slice, by tally */
    GPtrArray *origins;         /* struct origin */
    struct holdings *holdings;  /* NULL until there is a metric of blocks */
    uint32_t *shaped;           /* by stack as it was read; NULL without shaping */
    const char *group_label;    /* the request's, interned; or NULL */
    const char *default_value;  /* that an input asks for, or NULL */

    /* Samples wait here while their stacks' facts are fetched into the cache. */
    struct timed_sample waiting[WAITING_SAMPLES];
    size_t sample_count;
};

struct builder *builder_new(const struct profile_request *request);
void builder_free(struct builder *builder);

/* Zeroed memory that lives as long as the profile. */
void *builder_alloc(struct builder *builder, size_t size);

/* The object of `size` bytes that goes with `key`, an array of words whose first is the type.
 * A new one is zeroed. */
enum object_type {
    OBJECT_FUNCTION,
    OBJECT_LOCATION,
    OBJECT_IMPORTED_LOCATION,
    OBJECT_PROCESS,
    OBJECT_THREAD,
    OBJECT_METRIC,
    OBJECT_CONTEXT,
    OBJECT_ORIGIN,
    OBJECT_SITE,
    OBJECT_EXPORT
};
void *intern_object(struct builder *builder, const uint64_t *key, size_t key_size, size_t size,
                    bool *is_new);

/* These make text safe to show, spelling control characters and bad UTF-8 as \xNN. */
const char *intern_bytes(struct builder *builder, const void *bytes, size_t size);
const char *intern_text(struct builder *builder, const char *text);
const char *intern_recorded(struct builder *builder, struct record_text text);

/* Strings of `function` that are NULL stand for empty ones. */
const struct function *intern_function(struct builder *builder, struct function function);

/* Each returns a location's id. A location of one frame has no address. */
uint32_t add_location(struct builder *builder, struct location *location);
uint32_t intern_location(struct builder *builder, struct source_frame frame, int32_t position,
                         bool guessed);
uint32_t intern_marker(struct builder *builder, const char *name);

/* A capture's deepest stack, between two markers. intern_stack() returns 0 past it. */
enum { MAX_STACK_DEPTH = CAPTURE_MAX_DEPTH + 2 };
uint32_t intern_stack(struct builder *builder, uint32_t parent, uint32_t location);

struct process *intern_process(struct builder *builder, uint32_t pid, uint32_t stream);
const struct metric *intern_metric(struct builder *builder, const char *name, const char *unit,
                                   uint64_t period);

/* The context and thread that a run of samples is charged to. */
struct attribution {
    const struct context *context; /* NULL when the filters reject them */
    uint64_t thread_key;           /* until the thread has been counted */
};

struct attribution attribute_samples(struct builder *builder, const struct metric *metric,
                                     struct thread thread, const char *const *labels,
                                     size_t label_count);

/* Does with a sample what the pass calls for. `time_ns` is 0 when it is unknown. */
void add_sample(struct builder *builder, struct attribution *attribution, uint32_t stack,
                uint64_t time_ns, struct amount amount);
/* The same, but it leaves the span of the input alone. It fills in the context. */
void add_timed_sample(struct builder *builder, struct attribution *attribution,
                      const struct timed_sample *sample);
void add_time(struct builder *builder, uint64_t time_ns);

/* Once frames have names: the stack that a sample is shown with. The C++ library's `operator new`
 * only calls malloc, so its bytes go to its caller, as they do in any other allocator. */
uint32_t allocation_site(const struct profile *profile, uint32_t context, uint32_t stack);

/* Ends PASS_COUNT: until then the tallies lag behind the samples. */
void settle_tallies(struct builder *builder);

/* Adds a warning, once. */
G_GNUC_PRINTF(2, 3) void add_note(struct builder *builder, const char *format, ...);

/* A note with this before it says that the user has seen the rest. */
#define TOLD_PREFIX "told: "
void add_recorded_note(struct builder *builder, const char *text);

void show_progress(const struct builder *builder, const char *step, uint64_t done, uint64_t total);

static inline struct stack_facts *facts_of(const struct builder *builder, size_t stack)
{
    return &g_array_index(builder->facts, struct stack_facts, stack);
}

/* A table from pairs of ids to ids. */
GHashTable *pair_table_new(void);

static inline void *pair_key(uint32_t first, uint32_t second)
{
    return GSIZE_TO_POINTER((uint64_t)first << 32 | second);
}

#endif
