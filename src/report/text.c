#include "report/text.h"

#include "report/fit.h"

#include <inttypes.h>
#include <string.h>

double percent(uint64_t part, uint64_t whole)
{
    return whole ? 100 * (double)part / (double)whole : 0;
}

static void print_count(FILE *out, const char *before, uint64_t count, const char *one,
                        const char *many)
{
    fprintf(out, "%s%s %s", before, spell_quantity((char[QUANTITY_SIZE]){0}, count, UNIT_COUNT),
            count == 1 ? one : many);
}

static void print_total_value(FILE *out, const struct value *value)
{
    bool is_count = strcmp(value->unit, UNIT_COUNT) == 0, is_time = is_time_unit(value->unit);
    fputs(spell_quantity((char[QUANTITY_SIZE]){0}, value->total.weight, value->unit), out);
    if (!is_count && !is_time && strcmp(value->unit, UNIT_BYTES) != 0)
        fprintf(out, " %s", value->unit);
    if (strcmp(value->name, "count") == 0 || strcmp(value->name, "time") == 0)
        fputs(" in all", out);
    else
        fprintf(out, " %s%s%s", is_count ? "" : "of ", value->name, is_time ? " time" : "");
}

void print_totals(FILE *out, const struct profile *profile)
{
    const struct totals *totals = &profile->totals;
    const struct value *value = &profile->value;
    print_total_value(out, value);
    if (!value->is_exact && !value->counts_samples && totals->processes)
        print_count(out, " in ", value->total.samples, "sample", "samples");
    if (totals->processes) {
        print_count(out, ", ", totals->threads, "thread", "threads");
        print_count(out, ", ", totals->processes, "process", "processes");
    }
    if (totals->truncated)
        fprintf(out, "; %.2f%% truncated", percent(totals->truncated, totals->samples));
    if (totals->guessed)
        fprintf(out, "; %.2f%% guessed", percent(totals->guessed, totals->samples));
    if (totals->dropped)
        print_count(out, "; ", totals->dropped, "dropped", "dropped");
}

void print_other_metrics(FILE *out, const struct profile *profile, const char *before)
{
    for (size_t i = 0; i < profile->metrics->len; i++) {
        const struct metric *metric = profile->metrics->pdata[i];
        if (metric->chosen || !metric->period)
            continue;
        fputs(before, out);
        print_total_value(
            out,
            &(struct value){.name = metric->name, .unit = metric->unit, .total = metric->total});
        print_count(out, " in ", metric->total.samples, "sample", "samples");
        if (metric->peak)
            fprintf(out, "; its peak was %s",
                    spell_quantity((char[QUANTITY_SIZE]){0}, metric->peak, metric->unit));
        fputc('\n', out);
    }
}

static void print_peak(FILE *out, const struct profile *profile)
{
    const struct metric *metric = metric_named(profile, profile->value.name);
    if (!metric || !metric->peak)
        return;
    /* Captures count microseconds, and --to leaves its own moment out. */
    uint64_t us = metric->peak_ns / 1000 + 1;
    fprintf(out, "\nPeak:    %s; --to %" PRIu64 ".%06" PRIu64 "s shows what was live then",
            spell_quantity((char[QUANTITY_SIZE]){0}, metric->peak, metric->unit), us / 1000000,
            us % 1000000);
}

static void print_told_warnings(FILE *out, const struct profile *profile)
{
    uint64_t count = 0;
    for (size_t i = 0; i < profile->notes->len; i++)
        count += was_told(profile, profile->notes->pdata[i]);
    if (count == 0)
        return;
    print_count(out, "\nNotes:   ", count, "note", "notes");
    fputs(" from the recording; see 'sigwalk stats'", out);
}

void print_heading(FILE *out, const struct profile *profile)
{
    enum { LONGEST_COMMAND = 200 };
    if (*profile->command) {
        g_autofree char *shown = g_utf8_substring(
            profile->command, 0, MIN(g_utf8_strlen(profile->command, -1), LONGEST_COMMAND));
        fprintf(out, "Command: %s%s\n", shown, strcmp(shown, profile->command) ? "..." : "");
    }
    fputs("Total:   ", out);
    print_totals(out, profile);
    print_peak(out, profile);
    print_told_warnings(out, profile);
    fputs("\n\n", out);
}

void print_amount(FILE *out, const struct profile *profile, uint64_t weight)
{
    fprintf(out, "%6.2f%% %10s  ", percent(weight, profile->value.total.weight),
            spell_quantity((char[QUANTITY_SIZE]){0}, weight, profile->value.unit));
}

void append_tiers(GString *text, const struct profile *profile, unsigned kinds)
{
    if (kinds & (1U << KIND_NATIVE | 1U << KIND_VM))
        return;
    /* A trace's probes cannot tell the tier, and record every method as interpreted. */
    if (profile->value.is_exact)
        kinds &= ~(1U << KIND_INTERPRETED);
    /* A class or a lock is recorded as a stub. */
    const struct metric *metric = metric_named(profile, profile->value.name);
    if (metric && is_of_calls(metric))
        kinds &= ~(1U << KIND_STUB);
    const char *before = " [";
    for (enum code_kind kind = KIND_STUB; kind <= KIND_INLINED; kind++) {
        if (kinds & 1U << kind) {
            g_string_append_printf(text, "%s%s", before, code_kind_name(kind));
            before = ", ";
        }
    }
    if (*before == ',')
        g_string_append_c(text, ']');
}

void print_tiers(FILE *out, const struct profile *profile, unsigned kinds)
{
    g_autoptr(GString) text = g_string_new("");
    append_tiers(text, profile, kinds);
    fputs(text->str, out);
}

void print_row_name(FILE *out, const struct profile *profile, const struct row *row, size_t room)
{
    g_autoptr(GString) suffix = g_string_new("");
    append_tiers(suffix, profile, row->kinds);
    if (row->members > 1)
        g_string_append_printf(suffix, "  (%u %s)", row->members, row->detail);
    else if (!row->members && *row->detail &&
             !(g_str_has_prefix(row->name, row->detail) && strstr(row->name, "+0x")))
        g_string_append_printf(suffix, "  (%s)", row->detail);
    print_fitted(out, row->name, suffix->str, room);
    fputc('\n', out);
}

void print_rows_left(FILE *out, size_t count)
{
    if (count == 0)
        return;
    print_count(out, "(", count, "more row", "more rows");
    fputs("; -n 0 shows all)\n", out);
}

static int compare_rows(const void *left, const void *right, void *options)
{
    const struct row *a = *(struct row *const *)left, *b = *(struct row *const *)right;
    bool by_total = ((const struct report_options *)options)->by_total;
    if (a->self->weight != b->self->weight && (!by_total || a->total->weight == b->total->weight))
        return a->self->weight > b->self->weight ? -1 : 1;
    if (a->total->weight != b->total->weight)
        return a->total->weight > b->total->weight ? -1 : 1;
    return strcmp(a->name, b->name);
}

void print_table(FILE *out, const struct profile *profile, const struct report_options *options)
{
    static const char *const titles[BY_LOCATION + 1] = {
        "Function", "Module", "Thread", "Process", "Line", "Program", "Pool", "Label", "Address"};
    g_autoptr(GPtrArray) rows = table_new(profile, NULL, options->by, options->kinds);
    g_ptr_array_sort_with_data(rows, compare_rows, (void *)options);
    bool has_self = !groups_contexts(options->by);
    bool has_off_cpu = strcmp(profile->value.name, "wall") == 0;
    size_t used = (size_t)fprintf(out, "%s%18s  %s", has_self ? "              Self  " : "",
                                  "Total", has_off_cpu ? "    On CPU     Off CPU  " : "");
    fprintf(out, "%s\n", titles[options->by]);

    size_t shown = options->limit ? MIN(options->limit, rows->len) : rows->len;
    for (size_t i = 0; i < shown; i++) {
        const struct row *row = rows->pdata[i];
        char on[QUANTITY_SIZE], off[QUANTITY_SIZE];
        if (has_self)
            print_amount(out, profile, row->self->weight);
        print_amount(out, profile, row->total->weight);
        if (has_off_cpu)
            fprintf(out, "%10s  %10s  ",
                    spell_quantity(on, row->total->weight - row->off_cpu, UNIT_NANOSECONDS),
                    spell_quantity(off, row->off_cpu, UNIT_NANOSECONDS));
        print_row_name(out, profile, row, room_left(options->width, used));
    }
    print_rows_left(out, rows->len - shown);
}
