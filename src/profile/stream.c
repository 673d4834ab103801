#include "profile/stream.h"

#include "profile/filter.h"
#include "profile/holdings.h"
#include "profile/stream_stacks.h"
#include "profile/symbols/origin.h"

#include <sigwalk/sampler.h>

#include <string.h>

enum { NS_PER_US = 1000, MAX_LABELS = 256 };

struct stream_context {
    struct attribution attribution;
    uint64_t kind; /* enum sigwalk_sample_kind */
    const struct metric *metric;
};

static const struct metric *cpu_metric(struct stream *stream)
{
    return intern_metric(stream->builder, intern_text(stream->builder, "cpu"), UNIT_NANOSECONDS, 0);
}

static const struct metric *fallback_metric(struct stream *stream)
{
    return stream->metric ? stream->metric : cpu_metric(stream);
}

static uint64_t time_since_1970(const struct stream *stream, uint64_t us)
{
    return stream->process->start_ns ? stream->process->start_ns + us * NS_PER_US : 0;
}

/* Returns the index in `contexts` plus 1, or 0 when the definition was lost. */
static uint32_t context_index(const struct stream *stream, uint64_t id)
{
    return id < G_N_ELEMENTS(stream->first_contexts)
               ? stream->first_contexts[id]
               : definitions_get(stream->definitions, DEFINES_CONTEXT, id);
}

static void count_sample(struct stream *stream, const struct sample_record *sample)
{
    if (stream->is_skipping) {
        stream->next = (struct amount_record){0};
        return;
    }
    struct builder *builder = stream->builder;
    struct stream_context lost = {0}, *context = &lost;
    size_t index = context_index(stream, sample->context);
    if (index)
        context = &g_array_index(stream->contexts, struct stream_context, index - 1);
    else
        lost.attribution = attribute_samples(
            builder, fallback_metric(stream),
            (struct thread){.name = builder->empty, .process = stream->process}, NULL, 0);

    uint32_t stack = stream_stack_of_node(stream, sample->node);
    bool taken = context->kind == SIGWALK_SAMPLE_TAKEN;
    if (!taken)
        stack = stream_marked_stack(
            stream, stack, context->kind == SIGWALK_SAMPLE_DROPPED ? "[dropped]" : "[unsampled]");
    if (stack == 0)
        stack = stream_marked_stack(stream, 0, "[truncated:no_frames]");
    uint64_t time_ns = time_since_1970(stream, sample->us);
    add_time(builder, time_ns);
    add_timed_sample(
        builder, &context->attribution,
        &(struct timed_sample){
            stack, 0, time_ns, {sample->weight, taken}, stream->next.amount, stream->next.block});
    stream->next = (struct amount_record){0};
    stream->last_ns = time_ns;
}

static void add_block(struct stream *stream, const struct block_record *record)
{
    size_t index = context_index(stream, record->context);
    const struct stream_context *context =
        index ? &g_array_index(stream->contexts, struct stream_context, index - 1) : NULL;
    struct holding *holding =
        context ? g_hash_table_lookup(stream->holdings, context->metric) : NULL;
    if (!holding || stream->is_skipping)
        return;
    uint32_t stack = stream_stack_of_node(stream, record->node);
    struct timed_sample sample = {
        .stack = stack ? stack : stream_marked_stack(stream, 0, "[truncated:no_frames]"),
        .time_ns = time_since_1970(stream, (uint64_t)record->us),
        .amount = {record->weight, 1},
        .own_amount = record->amount,
        .block = record->id};
    holding_add(holding, record->id, context->attribution, sample,
                record->us < 0 ? stream->process->start_ns : sample.time_ns);
}

static void change_block(struct stream *stream, const struct block_change_record *record)
{
    struct holding *holding = g_hash_table_lookup(
        stream->holdings, stream_definition(stream->builder->profile->metrics, stream,
                                            DEFINES_METRIC, record->metric));
    if (holding)
        holding_change(holding, record->id, record->weight, time_since_1970(stream, record->us));
}

static void add_context(struct stream *stream, const struct context_record *record,
                        struct record_reader *reader)
{
    struct builder *builder = stream->builder;
    /* Labels such as trace ids never repeat, so they are read only when something needs them. */
    bool needed = builder->request->labels || builder->group_label ||
                  builder->request->detail & DETAIL_LABELS;
    const char *labels[2 * MAX_LABELS];
    size_t count = 0;
    for (struct record_text key, value;
         needed && count < MAX_LABELS && record_next_label(reader, &key, &value); count++) {
        labels[2 * count] = intern_recorded(builder, key);
        labels[2 * count + 1] = intern_recorded(builder, value);
    }
    if (!record_is_intact(reader))
        return;

    const struct metric *metric =
        stream_definition(builder->profile->metrics, stream, DEFINES_METRIC, record->metric);
    struct thread thread = {.tid = record->tid,
                            .name = intern_recorded(builder, record->thread_name),
                            .process = stream->process};
    struct stream_context context = {attribute_samples(builder,
                                                       metric ? metric : fallback_metric(stream),
                                                       thread, labels, count),
                                     record->kind, metric};
    g_array_append_val(stream->contexts, context);
    if (record->id < G_N_ELEMENTS(stream->first_contexts))
        stream->first_contexts[record->id] = stream->contexts->len;
    else
        stream_define(stream, DEFINES_CONTEXT, record->id, stream->contexts->len - 1);
}

static void add_metric(struct stream *stream, const struct metric_record *record)
{
    struct builder *builder = stream->builder;
    const char *unit = record->unit.size ? intern_recorded(builder, record->unit) : UNIT_COUNT;
    const struct metric *metric =
        intern_metric(builder, intern_recorded(builder, record->name), unit, record->period);
    stream_define(stream, DEFINES_METRIC, record->id, metric->id);
    if (!record->series) {
        stream->metric = metric;
        return;
    }
    struct metric *live = builder->profile->metrics->pdata[metric->id];
    live->is_live = true;
    g_hash_table_insert(stream->holdings, live,
                        holding_of(builder, stream->process, live, record->series));
}

/* Accounts for the CPU time of exec and of loading, which passed before sampling began. */
static void add_start_up(struct stream *stream, uint64_t cpu_ns)
{
    if (cpu_ns <= stream->earlier_cpu_ns)
        return;
    const struct process *process = stream->process;
    struct thread thread = {
        .tid = process->pid, .name = stream->builder->empty, .process = process};
    struct attribution attribution =
        attribute_samples(stream->builder, cpu_metric(stream), thread, NULL, 0);
    add_sample(stream->builder, &attribution, stream_marked_stack(stream, 0, "[unsampled]"),
               process->start_ns, (struct amount){cpu_ns - stream->earlier_cpu_ns, 0});
}

/* A script given on the command line reads better on one line than with \x0a in it. */
static const char *intern_argument(struct builder *builder, struct record_text argument)
{
    g_autofree char *text = g_strndup(argument.bytes, argument.size);
    return intern_text(builder, g_strdelimit(text, "\t\r\n", ' '));
}

static void add_process(struct stream *stream, const struct process_record *record,
                        struct record_reader *reader)
{
    /* Every dictionary repeats the record. */
    if (stream->began)
        return;
    stream->began = true;
    struct builder *builder = stream->builder;
    struct process *process = stream->process;
    process->parent_pid = record->parent_pid;
    process->start_ns = record->start_ns;
    process->machine = record->machine;

    g_autoptr(GString) command = g_string_new("");
    struct record_text recorded;
    for (size_t i = 0; record_next_argument(reader, &recorded); i++) {
        const char *argument = intern_argument(builder, recorded), *slash = strrchr(argument, '/');
        if (i == 0)
            process->name = intern_text(builder, slash ? slash + 1 : argument);
        g_string_append_printf(command, "%s%s", i ? " " : "", argument);
    }
    process->command = intern_text(builder, command->str);
    if (stream->is_skipping)
        return;
    add_time(builder, process->start_ns);
    add_start_up(stream, record->start_up_ns);
}

static void add_end(struct stream *stream, const struct end_record *record)
{
    stream->last_ns = time_since_1970(stream, record->us);
    if (!stream->is_skipping)
        add_time(stream->builder, stream->last_ns);
    stream->exec_cpu_ns = record->exec_cpu_ns;
    stream->ended = true;
}

static void add_counters(struct totals *totals, const struct counters_record *record)
{
    totals->dropped += record->dropped;
    totals->walk_ns += record->walk_ns;
    totals->reentries += record->reentries;
    totals->backoffs += record->backoffs;
}

/* The records that must take effect once, however many passes there are. */
static void add_once(struct stream *stream, const struct record *record,
                     struct record_reader *reader)
{
    struct builder *builder = stream->builder;
    if (record->tag == RECORD_EXPORTS)
        add_exports(builder, stream_module(stream, record->exports.module), reader);
    else if (!filter_wants_process(builder->filter, stream->process))
        return;
    else if (record->tag == RECORD_NOTE)
        add_recorded_note(builder, intern_recorded(builder, record->note));
    else if (record->tag == RECORD_COUNTERS)
        add_counters(&builder->profile->totals, &record->counters);
    else if (record->tag == RECORD_BRANCHES)
        stream_add_branches(stream, &record->branches, reader);
}

static void add_other_record(struct stream *stream, const struct record *record,
                             struct record_reader *reader)
{
    switch (record->tag) {
    case RECORD_STACK:
        stream_add_stack(stream, &record->stack, reader);
        break;
    case RECORD_TRUNCATION:
        stream_add_truncation(stream, &record->truncation);
        break;
    case RECORD_CONTEXT:
        add_context(stream, &record->context, reader);
        break;
    case RECORD_AMOUNT:
        stream->next = record->amount;
        break;
    case RECORD_BLOCK:
        add_block(stream, &record->block);
        break;
    case RECORD_BLOCK_CHANGE:
        change_block(stream, &record->change);
        break;
    case RECORD_METRIC:
    case RECORD_LIVE_METRIC:
        add_metric(stream, &record->metric);
        break;
    case RECORD_MODULE:
        stream_add_module(stream, &record->module);
        break;
    case RECORD_NAME:
        stream_add_name(stream, &record->name);
        break;
    case RECORD_PROCESS:
        add_process(stream, &record->process, reader);
        break;
    case RECORD_END:
        add_end(stream, &record->end);
        break;
    default:
        if (stream->builder->pass == PASS_COUNT)
            add_once(stream, record, reader);
    }
}

void stream_add_records(struct stream *stream, uint16_t dictionary, struct record_reader *reader)
{
    if (dictionary != stream->dictionary) {
        g_hash_table_remove_all(stream->definitions);
        g_array_set_size(stream->contexts, 0);
        memset(stream->first_contexts, 0, sizeof stream->first_contexts);
        stream->dictionary = dictionary;
    }
    struct record record;
    for (;;) {
        bool is_plain = record_next_plain_sample(reader, &record.sample);
        if (!is_plain && !record_next(reader, &record))
            return;
        if (is_plain || record.tag == RECORD_SAMPLE)
            count_sample(stream, &record.sample);
        else
            add_other_record(stream, &record, reader);
    }
}

struct stream *stream_new(struct builder *builder, uint32_t pid, uint32_t id,
                          const struct stream *earlier)
{
    struct stream *stream = g_new0(struct stream, 1);
    stream->builder = builder;
    stream->process = intern_process(builder, pid, id);
    stream->definitions = definitions_new();
    stream->contexts = g_array_new(false, false, sizeof(struct stream_context));
    stream->holdings = g_hash_table_new(NULL, NULL);
    if (earlier)
        stream->earlier_cpu_ns = earlier->ended ? earlier->exec_cpu_ns : UINT64_MAX;
    return stream;
}

void stream_free(struct stream *stream)
{
    GHashTableIter holdings;
    g_hash_table_iter_init(&holdings, stream->holdings);
    for (void *holding; g_hash_table_iter_next(&holdings, NULL, &holding);)
        holding_lasts_until(holding, stream->last_ns);
    g_hash_table_unref(stream->holdings);
    g_hash_table_unref(stream->definitions);
    g_array_unref(stream->contexts);
    g_free(stream);
}
