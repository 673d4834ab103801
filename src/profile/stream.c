#include "profile/stream.h"

#include "profile/filter.h"
#include "profile/stream_stacks.h"

#include <sigwalk/sampler.h>

#include <string.h>

enum { NS_PER_US = 1000, MAX_LABELS = 256 };

struct stream_context {
    struct sampler sampler;
    uint64_t kind; /* enum sigwalk_sample_kind */
};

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

/* Its time and weight last to the next sample of the chunk. */
struct sample {
    uint64_t context, node, us, weight;
};

static void take_sample(struct fields *fields, struct sample *sample)
{
    sample->context = take_number(fields);
    sample->node = take_number(fields);
    sample->us += take_signed(fields);
    sample->weight += take_signed(fields);
}

static void take_short_sample(struct stream *stream, uint8_t tag, struct fields *fields,
                              struct sample *sample)
{
    sample->context = tag & SHORT_CONTEXT ? tag & SHORT_CONTEXT : take_number(fields);
    sample->node = tag & SHORT_HAS_STACK ? stream_take_stack(stream, fields) : take_number(fields);
    sample->us += take_number(fields);
    sample->weight = take_number(fields) * NS_PER_US;
}

static void count_sample(struct stream *stream, const struct sample *sample)
{
    struct builder *builder = stream->builder;
    struct stream_context lost = {0}, *context = &lost;
    size_t index = definitions_get(stream->definitions, DEFINES_CONTEXT, sample->context);
    if (index)
        context = &g_array_index(stream->contexts, struct stream_context, index - 1);
    else
        lost.sampler =
            intern_sampler(builder, likely_metric(stream),
                           (struct thread){0, 0, builder->empty, stream->process}, NULL, 0);

    uint32_t stack = stream_stack_of_node(stream, sample->node);
    bool taken = context->kind == SIGWALK_SAMPLE_TAKEN;
    if (!taken)
        stack = stream_marked_stack(
            stream, stack, context->kind == SIGWALK_SAMPLE_DROPPED ? "[dropped]" : "[unsampled]");
    if (stack == 0)
        stack = stream_marked_stack(stream, 0, "[truncated:no_frames]");
    add_sample(builder, &context->sampler, stack, time_since_1970(stream, sample->us),
               (struct amount){sample->weight, taken});
}

static void read_stack(struct stream *stream, struct fields *fields)
{
    stream_take_stack(stream, fields);
}

static void read_context(struct stream *stream, struct fields *fields)
{
    struct builder *builder = stream->builder;
    uint64_t id = take_number(fields);
    const struct metric *metric =
        stream_definition(builder->profile->metrics, stream, DEFINES_METRIC, take_number(fields));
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
    stream_define(stream, fields, DEFINES_CONTEXT, id, stream->contexts->len - 1);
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
    stream_define(stream, fields, DEFINES_METRIC, id, stream->metric->id);
}

/* Accounts for the CPU time of exec and of loading, which passed before sampling began. */
static void add_start_up(struct stream *stream, uint64_t cpu_ns)
{
    if (cpu_ns <= stream->earlier_cpu_ns)
        return;
    const struct process *process = stream->process;
    struct thread thread = {0, process->pid, stream->builder->empty, process};
    struct sampler sampler = intern_sampler(stream->builder, cpu_metric(stream), thread, NULL, 0);
    add_sample(stream->builder, &sampler, stream_marked_stack(stream, 0, "[unsampled]"),
               process->start_ns, (struct amount){cpu_ns - stream->earlier_cpu_ns, 0});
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

/* The records that must take effect once, however many passes there are. */
static void read_once(struct stream *stream, enum record_tag tag, struct fields *fields)
{
    struct builder *builder = stream->builder;
    if (tag == RECORD_EXPORTS)
        stream_read_exports(stream, fields);
    else if (!filter_wants_process(builder->filter, stream->process))
        return;
    else if (tag == RECORD_NOTE)
        add_note(builder, "%s", take_text(builder, fields));
    else if (tag == RECORD_COUNTERS)
        read_counters(stream, fields);
    else if (tag == RECORD_BRANCHES)
        stream_read_branches(stream, fields);
}

bool stream_read(struct stream *stream, uint16_t dictionary, struct fields payload)
{
    static void (*const readers[])(struct stream *, struct fields *) = {
        [RECORD_STACK] = read_stack,          [RECORD_TRUNCATION] = stream_read_truncation,
        [RECORD_CONTEXT] = read_context,      [RECORD_METRIC] = read_metric,
        [RECORD_MODULE] = stream_read_module, [RECORD_NAME] = stream_read_name,
        [RECORD_PROCESS] = read_process,      [RECORD_END] = read_end,
    };
    if (dictionary != stream->dictionary) {
        g_hash_table_remove_all(stream->definitions);
        g_array_set_size(stream->contexts, 0);
        stream->dictionary = dictionary;
    }
    bool sound = true;
    struct sample sample = {0};
    while (fields_left(&payload)) {
        uint8_t tag = take_byte(&payload);
        if (tag == RECORD_SAMPLE || tag & SHORT_SAMPLE) {
            if (tag == RECORD_SAMPLE)
                take_sample(&payload, &sample);
            else
                take_short_sample(stream, tag, &payload, &sample);
            if (!payload.broken)
                count_sample(stream, &sample);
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
