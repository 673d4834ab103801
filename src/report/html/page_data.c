/* The page's header, and the values that it offers. */
#include "report/html/page_data.h"

#include "report/html/page_json.h"

static void add_counts(json_object *counts, const struct profile *profile)
{
    const struct totals *totals = &profile->totals;
    page_add_number(counts, "durationNs", profile->duration_ns);
    page_add_number(counts, "samples", profile->value.is_exact ? 0 : profile->value.total.samples);
    page_add_number(counts, "walks", totals->samples);
    page_add_number(counts, "threads", totals->threads);
    page_add_number(counts, "processes", totals->processes);
    page_add_number(counts, "truncated", totals->truncated);
    page_add_number(counts, "guessed", totals->guessed);
    page_add_number(counts, "dropped", totals->dropped);
}

static void add_header(const struct page *page, const char *command)
{
    page_add_text(page->data, "command", *command ? command : "Profile");
    page_add_text(page->data, "filters", page->profiles[0]->filters);
    struct text_list notes = page_add_text_list(page->data, "notes");
    json_object *counts = page_add(page->data, "counts", json_object_new_array());
    for (enum side side = BEFORE; side < SIDES && page->profiles[side]; side++) {
        const struct profile *profile = page->profiles[side];
        for (guint i = 0; i < profile->notes->len; i++)
            text_list_index(notes, profile->notes->pdata[i]);
        add_counts(page_append_object(counts), profile);
    }
}

static json_object *append_measure(json_object *list, const char *name, const char *unit)
{
    json_object *measure = page_append_object(list);
    page_add_text(measure, "name", name);
    page_add_text(measure, "unit", unit);
    return measure;
}

/* Returns its column of series. */
static GString *add_value(json_object *values, const char *name, const char *unit,
                          bool counts_samples)
{
    json_object *value = append_measure(values, name, unit);
    page_add_text(value, "column", counts_samples ? "samples" : "weight");
    return page_add_column(value, "series");
}

/* A metric that the filters left nothing of is not offered. */
static bool is_offered(const struct metric *metric)
{
    return metric && (metric->chosen || metric->total.weight || metric->peak);
}

/* Fills `series`, which is by metric. */
static void add_metrics(json_object *data, const struct profile *profile, uint32_t *series)
{
    json_object *all = page_add(data, "series", json_object_new_array());
    json_object *values = page_add(data, "values", json_object_new_array());
    const struct value *value = &profile->value;
    GString *chosen = add_value(values, value->name, value->unit, value->counts_samples);
    bool offers_wall =
        is_offered(metric_named(profile, "off-cpu")) && !g_str_equal(value->name, "wall");
    GString *wall = offers_wall ? add_value(values, "wall", UNIT_NANOSECONDS, false) : NULL;
    for (guint i = 0; i < profile->metrics->len; i++) {
        const struct metric *metric = profile->metrics->pdata[i];
        if (!is_offered(metric))
            continue;
        series[i] = (uint32_t)json_object_array_length(all);
        append_measure(all, metric->name, metric->unit);
        if (metric->chosen)
            column_append(chosen, series[i]);
        if (wall && (is_off_cpu(metric) || g_str_equal(metric->name, "cpu")))
            column_append(wall, series[i]);
        if (!g_str_equal(metric->name, value->name))
            column_append(add_value(values, metric->name, metric->unit, false), series[i]);
    }
}

static void add_sides(json_object *data, const struct diff *diff)
{
    const struct value *before = &diff->before->value, *after = &diff->after->value;
    json_object *comparison = page_add(data, "comparison", json_object_new_object());
    page_add(comparison, "normalize", json_object_new_boolean(diff->normalize));
    page_add(comparison, "isExact", json_object_new_boolean(before->is_exact && after->is_exact));
    json_object *series = page_add(data, "series", json_object_new_array());
    append_measure(series, before->name, before->unit);
    append_measure(series, after->name, after->unit);

    json_object *values = page_add(data, "values", json_object_new_array());
    GString *both = add_value(values, "both", after->unit, false);
    for (enum side side = BEFORE; side < SIDES; side++) {
        column_append(both, side);
        column_append(add_value(values, side ? "after" : "before", after->unit, false), side);
    }
}

static void finish(struct page *page, const uint32_t *series)
{
    page_add_tree(page);
    page_add_samples(page, series);
    for (enum side side = BEFORE; side < SIDES; side++)
        g_free(page->node_of_stack[side]);
}

json_object *page_data_of_profile(const struct profile *profile, bool omits_source)
{
    struct page page = {
        .data = json_object_new_object(), .profiles = {profile}, .omits_source = omits_source};
    add_header(&page, profile->command);
    uint32_t *series = g_new0(uint32_t, profile->metrics->len + 1);
    add_metrics(page.data, profile, series);
    finish(&page, series);
    g_free(series);
    return page.data;
}

json_object *page_data_of_diff(const struct diff *diff, bool omits_source)
{
    struct page page = {.data = json_object_new_object(),
                        .profiles = {diff->before, diff->after},
                        .omits_source = omits_source};
    const char *before = diff->before->command, *after = diff->after->command;
    g_autofree char *command =
        g_str_equal(before, after) ? g_strdup(before) : g_strconcat(before, "  →  ", after, NULL);
    add_header(&page, command);
    add_sides(page.data, diff);
    finish(&page, NULL);
    return page.data;
}
