/* Adds a pprof file's samples. Each of its columns of values becomes a metric. */
#include "profile/pprof/locations.h"

#include <inttypes.h>

enum { MOST_TYPES = 256 };

struct column {
    const struct metric *metric; /* NULL for one that repeats others */
    uint64_t scale;              /* to the metric's unit */
    uint64_t total;
    size_t counted_by; /* the column that has its number of samples, or SIZE_MAX */
};

struct import {
    struct builder *builder;
    const Pprof__Profile *message;
    struct column *columns;
    GHashTable *locations;
    GPtrArray *labels; /* of the current sample: key, value, key, value... */
};

static const char *type_at(const Pprof__Profile *message, size_t column)
{
    return pprof_text(message, message->sample_type[column]->type);
}

static size_t column_named(const Pprof__Profile *message, const char *type)
{
    for (size_t i = 0; i < message->n_sample_type; i++)
        if (strcmp(type_at(message, i), type) == 0)
            return i;
    return SIZE_MAX;
}

static const char *metric_name(const Pprof__Profile *message, const char *type)
{
    g_autofree char *start = g_strconcat(type, PPROF_RENAMED, NULL);
    for (size_t i = 0; i < message->n_comment; i++) {
        const char *comment = pprof_text(message, message->comment[i]);
        if (g_str_has_prefix(comment, start) && !strchr(comment + strlen(start), ' '))
            return comment + strlen(start);
    }
    return *type ? type : "count";
}

/* Nanoseconds in a unit of time; 0 for any other unit. */
static uint64_t nanoseconds_in(const char *unit)
{
    static const char *const units[] = {UNIT_NANOSECONDS, "microseconds", "milliseconds",
                                        "seconds"};
    uint64_t scale = 1;
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++, scale *= 1000)
        if (strcmp(unit, units[i]) == 0)
            return scale;
    return 0;
}

static struct column describe_column(struct import *import, size_t index)
{
    const Pprof__Profile *message = import->message;
    const char *type = type_at(message, index), *name = metric_name(message, type);
    const char *unit = pprof_text(message, message->sample_type[index]->unit);
    size_t samples = message->n_sample_type > 1 ? column_named(message, "samples") : SIZE_MAX;
    if (index == samples ||
        (strcmp(type, "wall") == 0 && column_named(message, "off-cpu") != SIZE_MAX))
        return (struct column){0};

    /* Only a trace has neither a period nor samples. A period of 1 stands for an unknown one. */
    uint64_t ns = nanoseconds_in(unit), period = message->period > 0 || samples != SIZE_MAX;
    if (message->period > 0 && message->period_type &&
        strcmp(pprof_text(message, message->period_type->unit), unit) == 0)
        period = (uint64_t)message->period * MAX(ns, 1);
    struct builder *builder = import->builder;
    const struct metric *metric =
        intern_metric(builder, intern_text(builder, strcmp(name, "samples") == 0 ? "count" : name),
                      intern_text(builder, ns      ? UNIT_NANOSECONDS
                                           : *unit ? unit
                                                   : UNIT_COUNT),
                      period);
    if (strcmp(name, "live") == 0 || strcmp(name, "nativelive") == 0)
        ((struct metric *)builder->profile->metrics->pdata[metric->id])->is_live = true;
    return (struct column){metric, MAX(ns, 1), 0, samples};
}

/* The format's own rule: the type that the file names, or else its last. */
static void take_default_value(const struct import *import)
{
    const Pprof__Profile *message = import->message;
    size_t index = message->default_sample_type
                       ? column_named(message, pprof_text(message, message->default_sample_type))
                       : message->n_sample_type - 1;
    if (index != SIZE_MAX && import->columns[index].metric && !import->builder->default_value)
        import->builder->default_value = import->columns[index].metric->name;
}

static void take_label(struct import *import, const Pprof__Label *label, struct thread *thread,
                       uint32_t *pid, const char **program)
{
    struct builder *builder = import->builder;
    const char *key = pprof_text(import->message, label->key);
    const char *text = pprof_text(import->message, label->str);
    char number[sizeof "-9223372036854775808"];
    if (!label->str) {
        g_snprintf(number, sizeof number, "%" PRId64, label->num);
        text = number;
    }
    guint64 id = 0;
    if (strcmp(key, "pid") == 0 && g_ascii_string_to_unsigned(text, 10, 0, UINT32_MAX, &id, NULL)) {
        *pid = (uint32_t)id;
    } else if (strcmp(key, "tid") == 0 &&
               g_ascii_string_to_unsigned(text, 10, 0, UINT32_MAX, &id, NULL)) {
        thread->tid = (uint32_t)id;
    } else if (strcmp(key, "process") == 0) {
        *program = intern_text(builder, text);
    } else if (strcmp(key, "thread") == 0) {
        thread->name = intern_text(builder, text);
    } else {
        g_ptr_array_add(import->labels, (char *)intern_text(builder, key));
        g_ptr_array_add(import->labels, (char *)intern_text(builder, text));
    }
}

static struct thread take_labels(struct import *import, const Pprof__Sample *sample)
{
    struct thread thread = {.name = import->builder->empty};
    const char *program = import->builder->empty;
    uint32_t pid = 0;
    g_ptr_array_set_size(import->labels, 0);
    for (size_t i = 0; i < sample->n_label; i++)
        take_label(import, sample->label[i], &thread, &pid, &program);
    /* One pid may have run several programs. */
    struct process *process = intern_process(import->builder, pid, g_str_hash(program));
    process->name = program;
    thread.process = process;
    return thread;
}

/* Returns what is wrong with the sample, or NULL. */
static const char *find_stack(struct import *import, const Pprof__Sample *sample, uint32_t *stack)
{
    struct builder *builder = import->builder;
    if (sample->n_location_id > MAX_STACK_DEPTH)
        return "has more than 65,536 frames";
    *stack = 0;
    for (size_t i = sample->n_location_id; i-- > 0;) {
        const struct location *location =
            g_hash_table_lookup(import->locations, GSIZE_TO_POINTER(sample->location_id[i]));
        if (!location)
            return "has a location that the file does not define";
        *stack = intern_stack(builder, *stack, location->id);
    }
    if (*stack == 0)
        *stack = intern_stack(builder, 0, intern_marker(builder, "[truncated:no_frames]"));
    return NULL;
}

static uint64_t count_samples(const struct import *import, const Pprof__Sample *sample,
                              const struct column *column, uint32_t stack, uint64_t weight)
{
    const struct profile *profile = import->builder->profile;
    if (column->counted_by != SIZE_MAX && sample->value[column->counted_by] > 0)
        return (uint64_t)sample->value[column->counted_by];
    if (location_at(profile, stack_at(profile, stack).location)->frames->kind == KIND_MARKER)
        return 0;
    bool counts_itself = strcmp(column->metric->unit, UNIT_COUNT) == 0;
    return column->metric->period > 1 ? MAX(weight / column->metric->period, 1)
           : counts_itself            ? weight
                                      : 1;
}

/* Returns as find_stack(). */
static const char *import_sample(struct import *import, const Pprof__Sample *sample)
{
    if (sample->n_value != import->message->n_sample_type)
        return "does not have one value of each type";
    uint32_t stack;
    const char *problem = find_stack(import, sample, &stack);
    if (problem)
        return problem;
    struct thread thread = take_labels(import, sample);
    for (size_t i = 0; i < sample->n_value; i++) {
        struct column *column = &import->columns[i];
        if (sample->value[i] < 0)
            return "has a negative value, as a diff does: give 'sigwalk diff' the two profiles";
        if (!column->metric || sample->value[i] == 0)
            continue;
        if ((uint64_t)sample->value[i] > (INT64_MAX - column->total) / column->scale)
            return "makes the total too large";
        uint64_t weight = (uint64_t)sample->value[i] * column->scale;
        column->total += weight;
        struct attribution attribution =
            attribute_samples(import->builder, column->metric, thread,
                              (const char *const *)import->labels->pdata, import->labels->len / 2);
        add_sample(import->builder, &attribution, stack, 0,
                   (struct amount){weight, count_samples(import, sample, column, stack, weight)});
    }
    return NULL;
}

bool read_pprof(struct builder *builder, const struct input *input, GError **error)
{
    g_autoptr(Pprof__Profile) message = pprof_message_read(input, error);
    if (!message)
        return false;
    if (message->n_sample_type > MOST_TYPES)
        return fail(error, "%s has more than %d types of sample", input->name, MOST_TYPES);
    struct column columns[MOST_TYPES] = {0};
    g_autoptr(GHashTable) locations = pprof_add_locations(builder, message);
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    struct import import = {builder, message, columns, locations, labels};
    for (size_t i = 0; i < message->n_sample_type; i++)
        columns[i] = describe_column(&import, i);
    take_default_value(&import);
    if (message->time_nanos > 0) {
        add_time(builder, (uint64_t)message->time_nanos);
        add_time(builder,
                 (uint64_t)message->time_nanos + (uint64_t)MAX(message->duration_nanos, 0));
    }
    for (size_t i = 0; i < message->n_sample; i++) {
        const char *problem = import_sample(&import, message->sample[i]);
        if (problem)
            return fail(error, "%s is a pprof file whose sample %zu %s", input->name, i + 1,
                        problem);
    }
    return true;
}
