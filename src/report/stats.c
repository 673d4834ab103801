#include "report/text.h"

#include <json-c/json.h>
#include <string.h>

static json_object *truncations_of(const struct totals *totals)
{
    json_object *reasons = json_object_new_object();
    for (size_t i = 0; i < totals->truncations->len; i++) {
        const struct truncation_count *count =
            &g_array_index(totals->truncations, struct truncation_count, i);
        json_object_object_add(reasons, count->reason, json_object_new_uint64(count->samples));
    }
    return reasons;
}

static json_object *metrics_of(const struct profile *profile)
{
    json_object *metrics = json_object_new_object();
    for (size_t i = 0; i < profile->metrics->len; i++) {
        const struct metric *metric = profile->metrics->pdata[i];
        json_object *entry = json_object_new_object();
        json_object_object_add(entry, "total", json_object_new_uint64(metric->total.weight));
        json_object_object_add(entry, "unit", json_object_new_string(metric->unit));
        json_object_object_add(entry, "period", json_object_new_uint64(metric->period));
        json_object_object_add(entry, "samples", json_object_new_uint64(metric->total.samples));
        if (metric->is_live)
            json_object_object_add(entry, "peak", json_object_new_uint64(metric->peak));
        json_object_object_add(metrics, metric->name, entry);
    }
    return metrics;
}

static json_object *stats_of(const struct profile *profile)
{
    const struct totals *totals = &profile->totals;
    const struct {
        const char *key;
        uint64_t value;
    } numbers[] = {
        {"samples", totals->samples},       {"complete", totals->complete},
        {"guessed", totals->guessed},       {"dropped", totals->dropped},
        {"cpu_ns", totals->cpu_ns},         {"unsampled_ns", totals->unsampled_ns},
        {"off_cpu_ns", totals->off_cpu_ns}, {"duration_ns", profile->duration_ns},
        {"threads", totals->threads},       {"processes", totals->processes},
        {"frames", totals->frames},         {"walk_ns", totals->walk_ns},
        {"reentries", totals->reentries},   {"backoffs", totals->backoffs},
    };
    json_object *stats = json_object_new_object(), *warnings = json_object_new_array();
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        json_object_object_add(stats, numbers[i].key, json_object_new_uint64(numbers[i].value));
    for (size_t i = 0; i < profile->notes->len; i++)
        json_object_array_add(warnings, json_object_new_string(profile->notes->pdata[i]));
    json_object_object_add(stats, "truncated", truncations_of(totals));
    json_object_object_add(stats, "metrics", metrics_of(profile));
    json_object_object_add(stats, "command", json_object_new_string(profile->command));
    json_object_object_add(stats, "warnings", warnings);
    return stats;
}

static void print_figure(FILE *out, const char *name, uint64_t value, const char *unit,
                         uint64_t whole)
{
    fprintf(out, "%-28s %12s", name, spell_quantity((char[QUANTITY_SIZE]){0}, value, unit));
    if (whole)
        fprintf(out, " %7.2f%%", percent(value, whole));
    fputc('\n', out);
}

static void print_for_people(FILE *out, const struct profile *profile)
{
    const struct totals *totals = &profile->totals;
    print_heading(out, profile);
    print_figure(out, "samples", totals->samples, UNIT_COUNT, 0);
    print_figure(out, "  complete", totals->complete, UNIT_COUNT, totals->samples);
    print_figure(out, "  guessed", totals->guessed, UNIT_COUNT, totals->samples);
    print_figure(out, "  truncated", totals->truncated, UNIT_COUNT, totals->samples);
    for (size_t i = 0; i < totals->truncations->len; i++) {
        const struct truncation_count *count =
            &g_array_index(totals->truncations, struct truncation_count, i);
        g_autofree char *name = g_strconcat("    ", count->reason, NULL);
        print_figure(out, name, count->samples, UNIT_COUNT, totals->samples);
    }
    print_figure(out, "dropped", totals->dropped, UNIT_COUNT, 0);
    print_figure(out, "duration", profile->duration_ns, UNIT_NANOSECONDS, 0);
    print_figure(out, "cpu time", totals->cpu_ns, UNIT_NANOSECONDS, 0);
    print_figure(out, "  unsampled", totals->unsampled_ns, UNIT_NANOSECONDS, totals->cpu_ns);
    if (totals->off_cpu_ns)
        print_figure(out, "off-cpu time", totals->off_cpu_ns, UNIT_NANOSECONDS, 0);
    for (size_t i = 0; i < profile->metrics->len; i++) {
        const struct metric *metric = profile->metrics->pdata[i];
        if (metric->period && !is_off_cpu(metric) && strcmp(metric->name, "cpu") != 0)
            print_figure(out, metric->name, metric->total.weight, metric->unit, 0);
        if (metric->is_live)
            print_figure(out, "  peak", metric->peak, metric->unit, 0);
    }
    print_figure(out, "threads", totals->threads, UNIT_COUNT, 0);
    print_figure(out, "processes", totals->processes, UNIT_COUNT, 0);
    print_figure(out, "frames", totals->frames, UNIT_COUNT, 0);
    print_figure(out, "walk time", totals->walk_ns, UNIT_NANOSECONDS, totals->cpu_ns);
    print_figure(out, "re-entries", totals->reentries, UNIT_COUNT, 0);
    print_figure(out, "back-offs", totals->backoffs, UNIT_COUNT, 0);
}

void print_stats(FILE *out, const struct profile *profile, bool as_json)
{
    if (!as_json) {
        print_for_people(out, profile);
        return;
    }
    json_object *stats = stats_of(profile);
    int style = JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
    fprintf(out, "%s\n", json_object_to_json_string_ext(stats, style));
    json_object_put(stats);
}
