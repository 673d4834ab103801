#include "profile/totals.h"

#include "profile/filter.h"

#include <inttypes.h>
#include <string.h>

static const char truncation_prefix[] = "[truncated:";

static const char *marker_name(const struct profile *profile, uint32_t id)
{
    const struct source_frame *frame = location_at(profile, id)->frames;
    return frame->kind == KIND_MARKER ? frame->function->name : "";
}

const char *truncation_reason(struct builder *builder, const char *marker)
{
    const char *reason = marker + strlen(truncation_prefix);
    return intern_bytes(builder, reason, strcspn(reason, "]"));
}

static int compare_truncations(const void *left, const void *right)
{
    const struct truncation_count *a = left, *b = right;
    return a->samples != b->samples ? (a->samples > b->samples ? -1 : 1)
                                    : strcmp(a->reason, b->reason);
}

static void list_truncations(struct builder *builder, const uint64_t *samples_by_root)
{
    const struct profile *profile = builder->profile;
    for (uint32_t i = 0; i < profile->locations->len; i++) {
        if (samples_by_root[i] == 0)
            continue;
        struct truncation_count count = {truncation_reason(builder, marker_name(profile, i)),
                                         samples_by_root[i]};
        g_array_append_val(profile->totals.truncations, count);
    }
    g_array_sort(profile->totals.truncations, compare_truncations);
}

static void add_up_time(struct profile *profile, const struct tally *tally)
{
    static const char *const cpu_clocks[] = {"cpu", "task-clock", "cpu-clock", NULL};
    const struct metric *metric = context_at(profile, tally->context)->metric;
    if (is_off_cpu(metric))
        profile->totals.off_cpu_ns += tally->amount.weight;
    if (!g_strv_contains(cpu_clocks, metric->name))
        return;
    profile->totals.cpu_ns += tally->amount.weight;
    if (strcmp(marker_name(profile, stack_at(profile, tally->stack).location), "[unsampled]") == 0)
        profile->totals.unsampled_ns += tally->amount.weight;
}

static void add_up_processes(struct builder *builder)
{
    struct profile *profile = builder->profile;
    uint64_t earliest = UINT64_MAX;
    for (size_t i = 0; i < profile->processes->len; i++) {
        const struct process *process = g_ptr_array_index(profile->processes, i);
        if (process->pid == 0 || !filter_wants_process(builder->filter, process))
            continue;
        g_hash_table_add(builder->pids, GUINT_TO_POINTER(process->pid));
        if (*process->command && process->start_ns < earliest) {
            earliest = process->start_ns;
            profile->command = process->command;
        }
    }
    profile->totals.processes = g_hash_table_size(builder->pids);
    profile->totals.threads = g_hash_table_size(builder->tids);
}

const struct metric *metric_named(const struct profile *profile, const char *name)
{
    for (size_t i = 0; i < profile->metrics->len; i++)
        if (strcmp(((const struct metric *)profile->metrics->pdata[i])->name, name) == 0)
            return profile->metrics->pdata[i];
    return NULL;
}

static bool has_jvm(const struct profile *profile)
{
    bool found = false;
    for (size_t i = 0; i < profile->processes->len; i++)
        found |= strcmp(((const struct process *)profile->processes->pdata[i])->name, "java") == 0;
    for (size_t i = 0; i < profile->mappings->len; i++)
        found |=
            strcmp(((const struct mapping *)profile->mappings->pdata[i])->name, "libjvm.so") == 0;
    for (size_t i = 0; i < profile->functions->len; i++)
        found |= strcmp(((const struct function *)profile->functions->pdata[i])->runtime,
                        "HotSpot") == 0 &&
                 *((const struct function *)profile->functions->pdata[i])->holder;
    return found;
}

/* No one process can tell: the script that starts a JVM has none itself. */
static void note_missing_jvm(struct builder *builder)
{
    static const char *const events[][2] = {{"alloc", "nativemem"}, {"lock", "nativelock"}};
    for (size_t i = 0; i < G_N_ELEMENTS(events); i++) {
        const struct metric *metric = metric_named(builder->profile, events[i][0]);
        if (metric && metric->total.weight == 0 && !has_jvm(builder->profile))
            add_note(builder,
                     "%s needs a JVM, and none was seen, so it has no samples; for native "
                     "code, use %s",
                     events[i][0], events[i][1]);
    }
}

void add_up(struct builder *builder)
{
    struct profile *profile = builder->profile;
    struct totals *totals = &profile->totals;
    uint64_t *truncated = g_new0(uint64_t, profile->locations->len + 1);
    for (size_t i = 0; i < profile->tallies->len; i++) {
        const struct tally *tally = tally_at(profile, i);
        const struct stack_facts *facts = facts_of(builder, tally->stack);
        /* A block is a sample of another metric too. */
        uint64_t samples =
            context_at(profile, tally->context)->metric->is_live ? 0 : tally->amount.samples;
        bool is_truncated = g_str_has_prefix(marker_name(profile, facts->root), truncation_prefix);
        totals->samples += samples;
        totals->frames += samples * (facts->depth - is_truncated);
        if (is_truncated) {
            totals->truncated += samples;
            truncated[facts->root] += samples;
        } else if (facts->guessed) {
            totals->guessed += samples;
        } else {
            totals->complete += samples;
        }
        add_up_time(profile, tally);
        struct metric *metric =
            profile->metrics->pdata[context_at(profile, tally->context)->metric->id];
        amount_add(&metric->total, tally->amount);
    }
    list_truncations(builder, truncated);
    add_up_processes(builder);
    note_missing_jvm(builder);
    if (totals->dropped)
        add_note(builder, "%" PRIu64 " samples were dropped, because the writer could not keep up",
                 totals->dropped);
    g_free(truncated);
}

static bool is_part_of(const struct profile *profile, const struct metric *metric,
                       const char *value)
{
    if (strcmp(value, "wall") == 0 && !metric_named(profile, "wall"))
        return is_off_cpu(metric) || strcmp(metric->name, "cpu") == 0;
    return strcmp(metric->name, value) == 0;
}

/* CPU time also comes with other events, as start-up time; and calls come with their cost. */
static bool is_secondary(const struct metric *metric)
{
    return strcmp(metric->name, "calls") == 0 ||
           (strcmp(metric->name, "cpu") == 0 && metric->period == 0);
}

static int rank_of(const struct metric *metric)
{
    if (is_secondary(metric))
        return 4;
    if (!is_of_calls(metric))
        return strcmp(metric->name, "cpu") != 0;
    return metric->total.weight ? 2 : 3;
}

/* The values that the profile offers, the default first. The list ends with NULL. */
static GPtrArray *values_of(const struct profile *profile)
{
    GPtrArray *values = g_ptr_array_new();
    bool has_wall = metric_named(profile, "off-cpu");
    for (int rank = 0; rank <= 4; rank++)
        for (size_t i = 0; i < profile->metrics->len; i++)
            if (rank_of(profile->metrics->pdata[i]) == rank)
                g_ptr_array_add(values,
                                (char *)((struct metric *)profile->metrics->pdata[i])->name);
    if (has_wall || values->len == 0)
        g_ptr_array_insert(values, 0, has_wall ? "wall" : "cpu");
    if (g_ptr_array_remove(values, (char *)profile->builder->default_value))
        g_ptr_array_insert(values, 0, (char *)profile->builder->default_value);
    g_ptr_array_add(values, "samples");
    g_ptr_array_add(values, NULL);
    return values;
}

/* An empty profile is one of CPU time. */
static const char *unit_of(const struct profile *profile, const char *value)
{
    for (size_t i = 0; i < profile->metrics->len; i++) {
        const struct metric *metric = g_ptr_array_index(profile->metrics, i);
        if (is_part_of(profile, metric, value))
            return metric->unit;
    }
    return UNIT_NANOSECONDS;
}

bool choose_value(struct builder *builder, GError **error)
{
    struct profile *profile = builder->profile;
    g_autoptr(GPtrArray) values = values_of(profile);
    const char *const *names = (const char *const *)values->pdata;
    const char *name = builder->request->value ? builder->request->value : names[0];
    if (!g_strv_contains(names, name)) {
        g_autofree char *choices = g_strjoinv(", ", (char **)names);
        return fail(error, "this profile has no value '%s'; it has %s", name, choices);
    }

    bool counts_samples = strcmp(name, "samples") == 0;
    struct value *value = &profile->value;
    *value = (struct value){.name = intern_text(builder, name),
                            .unit = counts_samples ? UNIT_COUNT : unit_of(profile, name),
                            .counts_samples = counts_samples,
                            .is_exact = true};
    g_autoptr(GString) left_out = g_string_new("");
    for (size_t i = 0; i < profile->metrics->len; i++) {
        struct metric *metric = g_ptr_array_index(profile->metrics, i);
        metric->chosen = is_part_of(profile, metric, counts_samples ? names[0] : name);
        if (metric->chosen && (metric->period || strcmp(metric->name, "cpu") == 0))
            value->is_exact = false;
        if (!metric->chosen && !is_secondary(metric))
            g_string_append_printf(left_out, "%s%s", left_out->len ? ", " : "", metric->name);
    }
    if (left_out->len && !builder->request->value &&
        !(builder->request->detail & DETAIL_ALL_METRICS))
        add_note(builder, "this shows %s and leaves out %s; --value chooses", name, left_out->str);
    for (size_t i = 0; i < profile->tallies->len; i++)
        amount_add(&value->total, tally_value(profile, tally_at(profile, i)));
    return true;
}

struct amount profile_value(const struct profile *profile, uint32_t context, struct amount amount)
{
    if (!context_at(profile, context)->metric->chosen)
        return (struct amount){0};
    if (profile->value.counts_samples)
        amount.weight = amount.samples;
    return amount;
}
