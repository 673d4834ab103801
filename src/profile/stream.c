#include "profile/stream.h"

#include "capture/decode/definitions.h"
#include "profile/filter.h"
#include "profile/symbols/origin.h"

#include <sigwalk/frame.h>
#include <sigwalk/sampler.h>

#include <string.h>

enum { NS_PER_US = 1000, MAX_LABELS = 256 };

static const uint32_t lost_location = UINT32_MAX;

struct stream_context {
    struct sampler sampler;
    uint64_t kind; /* enum sigwalk_sample_kind */
};

/* A definition is an index plus 1, into one of the profile's lists. */
static void *defined_in(const GPtrArray *list, const struct stream *stream,
                        enum definition_type type, uint64_t id)
{
    uint32_t number = definitions_get(stream->definitions, type, id);
    return number ? list->pdata[number - 1] : NULL;
}

static struct origin *defined_module(const struct stream *stream, uint64_t id)
{
    return defined_in(stream->builder->profile->mappings, stream, DEFINES_MODULE, id);
}

static void define(struct stream *stream, struct fields *fields, enum definition_type type,
                   uint64_t id, uint32_t index)
{
    if (!fields->broken && !definitions_set(stream->definitions, type, id, index + 1))
        fields_break(fields);
}

static uint32_t marked(struct stream *stream, uint32_t stack, const char *marker)
{
    return intern_stack(stream->builder, stack, intern_marker(stream->builder, marker));
}

static uint32_t damaged_stack(struct stream *stream)
{
    return marked(stream, 0, "[truncated:damaged]");
}

static uint32_t stack_of_node(struct stream *stream, uint64_t node)
{
    uint32_t number = definitions_get(stream->definitions, DEFINES_NODE, node);
    return number ? number - 1 : node ? damaged_stack(stream) : 0;
}

static const struct metric *cpu_metric(struct stream *stream)
{
    return intern_metric(stream->builder, intern_text(stream->builder, "cpu"), true, 0);
}

static const struct metric *likely_metric(struct stream *stream)
{
    return stream->metric ? stream->metric : cpu_metric(stream);
}

static uint64_t time_since_1970(const struct stream *stream, uint64_t us)
{
    return stream->process->start_ns ? stream->process->start_ns + us * NS_PER_US : 0;
}

static void read_sample(struct stream *stream, struct fields *fields, uint64_t *us,
                        uint64_t *weight)
{
    uint64_t context_id = take_number(fields), node = take_number(fields);
    *us += take_signed(fields);
    *weight += take_signed(fields);
    if (fields->broken)
        return;

    struct builder *builder = stream->builder;
    struct stream_context lost = {0}, *context = &lost;
    size_t index = definitions_get(stream->definitions, DEFINES_CONTEXT, context_id);
    if (index)
        context = &g_array_index(stream->contexts, struct stream_context, index - 1);
    else
        lost.sampler =
            intern_sampler(builder, likely_metric(stream),
                           (struct thread){0, 0, builder->empty, stream->process}, NULL, 0);

    uint32_t stack = stack_of_node(stream, node);
    bool taken = context->kind == SIGWALK_SAMPLE_TAKEN;
    if (!taken)
        stack = marked(stream, stack,
                       context->kind == SIGWALK_SAMPLE_DROPPED ? "[dropped]" : "[unsampled]");
    if (stack == 0)
        stack = marked(stream, 0, "[truncated:no_frames]");
    add_sample(builder, &context->sampler, stack, time_since_1970(stream, *us),
               (struct amount){*weight, taken});
}

static uint32_t take_native_frame(struct stream *stream, struct fields *fields, unsigned flags)
{
    uint64_t module = take_number(fields), address = take_number(fields);
    struct origin *origin = module ? defined_module(stream, module)
                                   : intern_generated_code(stream->builder, stream->process);
    if (!origin)
        return lost_location;
    /* A return address may be past the end of a function that calls one that never returns. */
    if (!(flags & SIGWALK_FRAME_INTERRUPTED) && address > 0)
        address--;
    return intern_address(stream->builder, origin, address, flags & SIGWALK_FRAME_GUESSED);
}

/* Returns a location, or `lost_location`. */
static uint32_t take_frame(struct stream *stream, struct fields *fields)
{
    static const enum code_kind kinds[] = {
        [SIGWALK_FRAME_STUB] = KIND_STUB,         [SIGWALK_FRAME_INTERPRETED] = KIND_INTERPRETED,
        [SIGWALK_FRAME_BASELINE] = KIND_BASELINE, [SIGWALK_FRAME_OPTIMIZED] = KIND_OPTIMIZED,
        [SIGWALK_FRAME_INLINED] = KIND_INLINED,
    };
    struct builder *builder = stream->builder;
    unsigned first = take_byte(fields), flags = first >> FRAME_FLAGS_SHIFT;
    unsigned kind = first & ((1U << FRAME_FLAGS_SHIFT) - 1);
    if (kind == SIGWALK_FRAME_NATIVE)
        return take_native_frame(stream, fields, flags);

    uint64_t name = take_number(fields);
    int32_t position = (int32_t)take_signed(fields);
    uint32_t line = (uint32_t)take_number(fields);
    const struct function *function =
        name ? defined_in(builder->profile->functions, stream, DEFINES_NAME, name)
             : intern_function(builder,
                               (struct function){.name = intern_text(builder, "[unknown]")});
    if (!function)
        return lost_location;
    struct source_frame frame = {function, function->file, line,
                                 kind < G_N_ELEMENTS(kinds) ? kinds[kind] : KIND_STUB};
    return intern_location(builder, frame, position, flags & SIGWALK_FRAME_GUESSED);
}

static void read_stack(struct stream *stream, struct fields *fields)
{
    uint64_t node = take_number(fields);
    uint32_t stack = stack_of_node(stream, take_number(fields));
    for (size_t left = take_count(fields); left > 0 && !fields->broken; left--) {
        uint32_t location = take_frame(stream, fields);
        stack = location == lost_location ? 0 : intern_stack(stream->builder, stack, location);
        if (stack == 0)
            stack = damaged_stack(stream);
        define(stream, fields, DEFINES_NODE, node++, stack);
    }
}

static void read_truncation(struct stream *stream, struct fields *fields)
{
    uint64_t node = take_number(fields);
    g_autofree char *name = g_strdup_printf("[truncated:%s]", take_text(stream->builder, fields));
    define(stream, fields, DEFINES_NODE, node, marked(stream, 0, name));
}

static void read_context(struct stream *stream, struct fields *fields)
{
    struct builder *builder = stream->builder;
    uint64_t id = take_number(fields);
    const struct metric *metric =
        defined_in(builder->profile->metrics, stream, DEFINES_METRIC, take_number(fields));
    struct stream_context context = {.kind = take_number(fields)};
    struct thread thread = {.tid = (uint32_t)take_number(fields), .process = stream->process};
    thread.name = take_text(builder, fields);

    /* Labels such as trace ids never repeat, so they are read only when something needs them. */
    const char *labels[2 * MAX_LABELS];
    bool needed = builder->request->labels || builder->request->detail & DETAIL_LABELS;
    size_t label_count = needed ? take_count(fields) : 0;
    label_count = MIN(label_count, MAX_LABELS);
    for (size_t i = 0; i < 2 * label_count; i++)
        labels[i] = take_text(builder, fields);
    if (fields->broken)
        return;

    context.sampler = intern_sampler(builder, metric ? metric : likely_metric(stream), thread,
                                     labels, label_count);
    g_array_append_val(stream->contexts, context);
    define(stream, fields, DEFINES_CONTEXT, id, stream->contexts->len - 1);
}

static void read_metric(struct stream *stream, struct fields *fields)
{
    uint64_t id = take_number(fields);
    const char *name = take_text(stream->builder, fields);
    bool is_time = strcmp(take_text(stream->builder, fields), "nanoseconds") == 0;
    uint64_t period = take_number(fields);
    if (fields->broken)
        return;
    stream->metric = intern_metric(stream->builder, name, is_time, period);
    define(stream, fields, DEFINES_METRIC, id, stream->metric->id);
}

static void read_module(struct stream *stream, struct fields *fields)
{
    uint64_t id = take_number(fields);
    const struct origin *origin = take_module(stream->builder, fields);
    if (origin)
        define(stream, fields, DEFINES_MODULE, id, origin->mapping.id);
}

static void read_name(struct stream *stream, struct fields *fields)
{
    struct builder *builder = stream->builder;
    uint64_t id = take_number(fields);
    struct function function = {0};
    function.holder = take_text(builder, fields);
    function.method = take_text(builder, fields);
    function.signature = take_text(builder, fields);
    function.file = take_text(builder, fields);
    g_autofree char *name =
        g_strconcat(function.holder, *function.holder ? "." : "", function.method, NULL);
    function.name = intern_text(builder, *name ? name : "[unknown]");
    define(stream, fields, DEFINES_NAME, id, intern_function(builder, function)->id);
}

/* Accounts for the CPU time of exec and of loading, which passed before sampling began. */
static void add_start_up(struct stream *stream, uint64_t cpu_ns)
{
    if (cpu_ns <= stream->earlier_cpu_ns)
        return;
    const struct process *process = stream->process;
    struct thread thread = {0, process->pid, stream->builder->empty, process};
    struct sampler sampler = intern_sampler(stream->builder, cpu_metric(stream), thread, NULL, 0);
    add_sample(stream->builder, &sampler, marked(stream, 0, "[unsampled]"), process->start_ns,
               (struct amount){cpu_ns - stream->earlier_cpu_ns, 0});
}

/* A script given on the command line reads better on one line than with \x0a in it. */
static const char *take_argument(struct builder *builder, struct fields *fields)
{
    struct fields bytes = take_bytes(fields);
    g_autofree char *text = g_strndup((const char *)bytes.next, fields_left(&bytes));
    return intern_text(builder, g_strdelimit(text, "\t\r\n", ' '));
}

static void read_process(struct stream *stream, struct fields *fields)
{
    struct builder *builder = stream->builder;
    struct process process = *stream->process;
    process.parent_pid = (uint32_t)take_number(fields);
    process.start_ns = take_number(fields);
    process.machine = (uint32_t)take_number(fields);
    g_autoptr(GString) command = g_string_new("");
    for (size_t i = 0, count = take_count(fields); i < count && !fields->broken; i++) {
        const char *argument = take_argument(builder, fields), *slash = strrchr(argument, '/');
        if (i == 0)
            process.name = intern_text(builder, slash ? slash + 1 : argument);
        g_string_append_printf(command, "%s%s", i ? " " : "", argument);
    }
    uint64_t start_up_ns = take_optional(fields);
    if (fields->broken || stream->began)
        return;

    process.command = intern_text(builder, command->str);
    *stream->process = process;
    stream->began = true;
    add_time(builder, process.start_ns);
    add_start_up(stream, start_up_ns);
}

static void read_end(struct stream *stream, struct fields *fields)
{
    add_time(stream->builder, time_since_1970(stream, take_number(fields)));
    stream->exec_cpu_ns = take_optional(fields);
    stream->ended = true;
}

static void read_counters(struct stream *stream, struct fields *fields)
{
    struct totals *totals = &stream->builder->profile->totals;
    totals->dropped += take_number(fields);
    totals->walk_ns += take_number(fields);
    totals->reentries += take_number(fields);
    totals->backoffs += take_number(fields);
}

static void read_branches(struct stream *stream, struct fields *fields)
{
    struct branch branch = {.tid = (uint32_t)take_number(fields)};
    for (size_t left = take_count(fields); left > 0 && !fields->broken; left--) {
        branch.from = take_frame(stream, fields);
        branch.to = take_frame(stream, fields);
        if (!fields->broken && branch.from != lost_location && branch.to != lost_location &&
            stream->builder->request->detail & DETAIL_BRANCHES)
            g_array_append_val(stream->builder->profile->branches, branch);
    }
}

/* The records that must take effect once, however many passes there are. */
static void read_once(struct stream *stream, enum record_tag tag, struct fields *fields)
{
    struct builder *builder = stream->builder;
    if (tag == RECORD_EXPORTS)
        take_exports(builder, defined_module(stream, take_number(fields)), fields);
    else if (!filter_wants_process(builder->filter, stream->process))
        return;
    else if (tag == RECORD_NOTE)
        add_note(builder, "%s", take_text(builder, fields));
    else if (tag == RECORD_COUNTERS)
        read_counters(stream, fields);
    else if (tag == RECORD_BRANCHES)
        read_branches(stream, fields);
}

bool stream_read(struct stream *stream, uint16_t dictionary, struct fields payload)
{
    static void (*const readers[])(struct stream *, struct fields *) = {
        [RECORD_STACK] = read_stack,     [RECORD_TRUNCATION] = read_truncation,
        [RECORD_CONTEXT] = read_context, [RECORD_METRIC] = read_metric,
        [RECORD_MODULE] = read_module,   [RECORD_NAME] = read_name,
        [RECORD_PROCESS] = read_process, [RECORD_END] = read_end,
    };
    if (dictionary != stream->dictionary) {
        g_hash_table_remove_all(stream->definitions);
        g_array_set_size(stream->contexts, 0);
        stream->dictionary = dictionary;
    }
    bool sound = true;
    uint64_t us = 0, weight = 0;
    while (fields_left(&payload)) {
        uint8_t tag = take_byte(&payload);
        if (tag == RECORD_SAMPLE) {
            read_sample(stream, &payload, &us, &weight);
            continue;
        }
        struct fields fields = take_bytes(&payload);
        if (tag < G_N_ELEMENTS(readers) && readers[tag])
            readers[tag](stream, &fields);
        else if (stream->builder->pass == PASS_COUNT)
            read_once(stream, tag, &fields);
        sound = sound && !fields.broken;
    }
    return sound && !payload.broken;
}

struct stream *stream_new(struct builder *builder, uint32_t pid, uint32_t id,
                          const struct stream *earlier)
{
    struct stream *stream = g_new0(struct stream, 1);
    stream->builder = builder;
    stream->process = intern_process(builder, pid, id);
    stream->definitions = definitions_new();
    stream->contexts = g_array_new(false, false, sizeof(struct stream_context));
    if (earlier)
        stream->earlier_cpu_ns = earlier->ended ? earlier->exec_cpu_ns : UINT64_MAX;
    return stream;
}

void stream_free(struct stream *stream)
{
    g_hash_table_unref(stream->definitions);
    g_array_unref(stream->contexts);
    g_free(stream);
}
