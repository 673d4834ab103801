/* The page's header, threads and rows of weights. */
#include "report/html/page_data.h"

struct row {
    uint32_t node, thread, slot, series;
    struct amount amount;
};

struct row_columns {
    GString *node, *thread, *slot, *series, *weight, *samples;
};

static struct row_columns add_row_columns(json_object *data)
{
    json_object *rows = page_add(data, "rows", json_object_new_object());
    return (struct row_columns){page_add_column(rows, "node"),   page_add_column(rows, "thread"),
                                page_add_column(rows, "slot"),   page_add_column(rows, "series"),
                                page_add_column(rows, "weight"), page_add_column(rows, "samples")};
}

static void add_row(const struct row_columns *columns, struct row row)
{
    if (!row.amount.weight)
        return;
    column_append(columns->node, row.node);
    column_append(columns->thread, row.thread);
    column_append(columns->slot, row.slot);
    column_append(columns->series, row.series);
    column_append(columns->weight, row.amount.weight);
    column_append(columns->samples, row.amount.samples);
}

static void add_text(json_object *object, const char *key, const char *text)
{
    page_add(object, key, json_object_new_string(text));
}

static void add_number(json_object *object, const char *key, uint64_t number)
{
    page_add(object, key, json_object_new_uint64(number));
}

static json_object *append_object(json_object *array)
{
    json_object *object = json_object_new_object();
    json_object_array_add(array, object);
    return object;
}

/* The header of a diff sums the counts of its sides. */
static json_object *new_data(const struct profile *const profiles[SIDES], const char *command)
{
    json_object *data = json_object_new_object();
    add_text(data, "command", *command ? command : "Profile");
    add_text(data, "metric", profiles[0]->value.name);
    add_text(data, "unit", profiles[0]->value.unit);
    json_object *notes = page_add(data, "notes", json_object_new_array());
    struct totals sum = {0};
    for (enum side side = BEFORE; side < SIDES && profiles[side]; side++) {
        const struct profile *profile = profiles[side];
        for (guint i = 0; i < profile->notes->len; i++)
            json_object_array_add(notes, json_object_new_string(profile->notes->pdata[i]));
        sum.samples += profile->value.is_exact ? 0 : profile->totals.samples;
        sum.truncated += profile->totals.truncated;
        sum.guessed += profile->totals.guessed;
        sum.dropped += profile->totals.dropped;
    }
    json_object *counts = page_add(data, "counts", json_object_new_object());
    add_number(counts, "durationNs", profiles[AFTER] ? 0 : profiles[0]->duration_ns);
    add_number(counts, "samples", sum.samples);
    add_number(counts, "truncated", sum.truncated);
    add_number(counts, "guessed", sum.guessed);
    add_number(counts, "dropped", sum.dropped);
    return data;
}

static void add_threads(json_object *timeline, const struct profile *profile)
{
    json_object *processes = page_add(timeline, "processes", json_object_new_array());
    for (guint i = 0; i < profile->processes->len; i++) {
        const struct process *process = profile->processes->pdata[i];
        json_object *entry = append_object(processes);
        add_number(entry, "pid", process->pid);
        add_text(entry, "name", process->name);
    }
    json_object *threads = page_add(timeline, "threads", json_object_new_array());
    for (guint i = 0; i < profile->threads->len; i++) {
        const struct thread *thread = profile->threads->pdata[i];
        json_object *entry = append_object(threads);
        add_number(entry, "process", thread->process->id);
        add_number(entry, "tid", thread->tid);
        add_text(entry, "name", thread->name);
    }
}

static void add_levels(json_object *timeline, const struct profile *profile, uint64_t slots)
{
    json_object *levels = page_add(timeline, "levels", json_object_new_array());
    for (guint i = 0; i < profile->metrics->len; i++) {
        const struct metric *metric = profile->metrics->pdata[i];
        if (!metric->levels)
            continue;
        json_object *entry = append_object(levels);
        add_text(entry, "name", metric->name);
        add_text(entry, "unit", metric->unit);
        GString *column = page_add_column(entry, "bySlot");
        for (uint64_t slot = 0; slot < MIN(slots, TIMELINE_SLICES); slot++)
            column_append(column, metric->levels[slot]);
    }
}

static void add_timeline(json_object *data, const struct profile *profile)
{
    uint64_t slots = profile->duration_ns / profile->slice_ns;
    for (guint i = 0; i < profile->slices->len; i++)
        slots = MAX(slots, g_array_index(profile->slices, struct slice, i).index + 1);
    json_object *timeline = page_add(data, "timeline", json_object_new_object());
    add_number(timeline, "slots", slots);
    add_number(timeline, "slotNs", profile->slice_ns);
    add_threads(timeline, profile);
    add_levels(timeline, profile, slots);
}

/* Each metric is a series, those in the profile's value first. Returns each metric's, for the
 * caller to free. */
static uint32_t *add_series(json_object *data, const struct profile *profile)
{
    json_object *names = page_add(data, "series", json_object_new_array());
    json_object *units = page_add(data, "otherUnits", json_object_new_array());
    uint32_t *series = g_new0(uint32_t, profile->metrics->len);
    for (int is_other = 0; is_other < 2; is_other++) {
        for (guint i = 0; i < profile->metrics->len; i++) {
            const struct metric *metric = profile->metrics->pdata[i];
            if (metric->chosen == is_other)
                continue;
            series[i] = (uint32_t)json_object_array_length(names);
            json_object_array_add(names, json_object_new_string(metric->name));
            if (is_other)
                json_object_array_add(units, json_object_new_string(metric->unit));
        }
    }
    return series;
}

json_object *page_data_of_profile(const struct profile *profile)
{
    const struct profile *profiles[SIDES] = {profile};
    json_object *data = new_data(profiles, profile->command);
    struct call_tree *tree = call_tree_new(profile, NULL, true);
    g_autofree uint32_t *node_of_call = page_add_tree(data, tree, profiles);
    uint32_t *series = add_series(data, profile);
    /* A trace's times are only those at which it was written. */
    bool timed = profile->slices->len > 0 && !profile->value.is_exact;
    if (timed)
        add_timeline(data, profile);

    struct row_columns columns = add_row_columns(data);
    for (guint i = 0; i < (timed ? profile->slices : profile->tallies)->len; i++) {
        struct slice slice = timed ? g_array_index(profile->slices, struct slice, i)
                                   : (struct slice){i, 0, tally_at(profile, i)->amount};
        const struct tally *tally = tally_at(profile, slice.tally);
        const struct context *context = context_at(profile, tally->context);
        add_row(&columns, (struct row){node_of_call[tree->sides[0].call_of_stack[tally->stack]],
                                       context->thread ? context->thread->id : 0, slice.index,
                                       series[context->metric->id],
                                       context->metric->chosen
                                           ? profile_value(profile, tally->context, slice.amount)
                                           : slice.amount});
    }
    g_free(series);
    call_tree_free(tree);
    return data;
}

json_object *page_data_of_diff(const struct diff *diff)
{
    const struct profile *profiles[SIDES] = {diff->before, diff->after};
    const char *before = diff->before->command, *after = diff->after->command;
    g_autofree char *command =
        g_str_equal(before, after) ? g_strdup(before) : g_strconcat(before, "  →  ", after, NULL);
    json_object *data = new_data(profiles, command);
    json_object *comparison = page_add(data, "comparison", json_object_new_object());
    page_add(comparison, "normalize", json_object_new_boolean(diff->normalize));
    page_add(comparison, "isExact",
             json_object_new_boolean(diff->before->value.is_exact && diff->after->value.is_exact));
    json_object *series = page_add(data, "series", json_object_new_array());
    page_add(data, "otherUnits", json_object_new_array());
    json_object_array_add(series, json_object_new_string("before"));
    json_object_array_add(series, json_object_new_string("after"));

    struct call_tree *tree = call_tree_new(diff->before, diff->after, true);
    g_autofree uint32_t *node_of_call = page_add_tree(data, tree, profiles);
    struct row_columns columns = add_row_columns(data);
    for (enum side side = BEFORE; side < SIDES; side++)
        for (uint32_t call = 0; call < tree->count; call++)
            add_row(&columns, (struct row){.node = node_of_call[call],
                                           .series = side,
                                           .amount = tree->sides[side].self[call]});
    call_tree_free(tree);
    return data;
}
