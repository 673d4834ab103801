/* Who took the samples and when: the page's threads, timeline, tallies and rows. */
#include "profile/groups.h"
#include "report/html/page_data.h"
#include "report/html/page_json.h"

enum { MOST_LEVEL_STEPS = 1000, FETCHED_AHEAD = 8 };

static void add_thread(json_object *entry, const struct profile *profile,
                       const struct thread *thread)
{
    static const struct {
        const char *key;
        enum grouping by;
    } groups[] = {
        {"program", BY_PROGRAM}, {"process", BY_PROCESS}, {"pool", BY_POOL}, {"thread", BY_THREAD}};
    page_add_text(entry, "name", thread->name);
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++) {
        g_autofree char *name =
            context_group_name(profile, &(struct context){.thread = thread}, groups[i].by, false);
        page_add_text(entry, groups[i].key, name);
    }
    uint64_t start_ns = thread->process->start_ns;
    page_add_number(entry, "tid", thread->tid);
    page_add_number(entry, "sinceNs", start_ns - MIN(start_ns, profile->start_ns));
}

static void add_level(json_object *entry, const struct metric *metric, uint32_t slots)
{
    page_add_text(entry, "name", metric->name);
    page_add_text(entry, "unit", metric->unit);
    GString *column = page_add_column(entry, "steps");
    uint64_t steps = MIN(slots, MOST_LEVEL_STEPS);
    for (uint64_t step = 1, slot = 0; step <= steps; step++) {
        uint64_t most = 0;
        for (; slot < step * slots / steps; slot++)
            most = MAX(most, metric->levels[slot]);
        column_append(column, most);
    }
}

static void add_timeline(json_object *data, const struct profile *profile)
{
    json_object *timeline = page_add(data, "timeline", json_object_new_object());
    page_add_number(timeline, "slots", profile->slice_count);
    page_add_number(timeline, "slotNs", profile->slice_ns);
    page_add_number(timeline, "offsetNs", profile->start_ns - profile->builder->first_ns);
    page_add_heat(timeline, profile);
    json_object *levels = page_add(timeline, "levels", json_object_new_array());
    for (guint i = 0; i < profile->metrics->len; i++) {
        const struct metric *metric = profile->metrics->pdata[i];
        if (metric->levels)
            add_level(page_append_object(levels), metric, profile->slice_count);
    }
}

struct columns {
    GString *node, *thread, *series, *asleep, *rows; /* of tallies */
    GString *slot, *weight, *samples;                /* of rows */
};

static void add_row(const struct columns *columns, uint32_t slot, struct amount amount)
{
    column_append(columns->slot, slot);
    column_append(columns->weight, amount.weight);
    column_append(columns->samples, amount.samples);
}

/* The indexes of the slices, sorted by tally. Those of tally i are from starts[i] to starts[i + 1].
 */
struct slice_order {
    uint32_t *starts, *slices;
};

static struct slice_order sort_slices(const struct profile *profile, guint count)
{
    struct slice_order order = {g_new0(uint32_t, profile->tallies->len + 1),
                                g_new0(uint32_t, count + 1)};
    for (guint i = 0; i < count; i++)
        order.starts[g_array_index(profile->slices, struct slice, i).tally]++;
    for (guint i = 0; i < profile->tallies->len; i++)
        order.starts[i + 1] += order.starts[i];
    for (guint i = count; i-- > 0;)
        order.slices[--order.starts[g_array_index(profile->slices, struct slice, i).tally]] = i;
    return order;
}

static void add_tallies(const struct page *page, enum side side, const uint32_t *series,
                        const struct columns *columns)
{
    const struct profile *profile = page->profiles[side];
    guint count = has_timeline(page) ? profile->slices->len : 0;
    struct slice_order order = sort_slices(profile, count);
    for (guint i = 0; i < profile->tallies->len; i++) {
        const struct tally *tally = tally_at(profile, i);
        const struct context *context = context_at(profile, tally->context);
        struct amount amount = page_amount(page, side, tally);
        if (!amount.weight)
            continue;
        uint32_t rows = order.starts[i + 1] - order.starts[i];
        for (uint32_t at = order.starts[i]; at < order.starts[i + 1]; at++) {
            const struct slice *slices = &g_array_index(profile->slices, struct slice, 0);
            __builtin_prefetch(&slices[order.slices[MIN(at + FETCHED_AHEAD, count)]]);
            add_row(columns, slices[order.slices[at]].index, slices[order.slices[at]].amount);
        }
        if (rows == 0)
            add_row(columns, 0, amount);
        column_append(columns->node, page->node_of_stack[side][tally->stack]);
        column_append(columns->thread, series ? context->thread->id : 0);
        column_append(columns->series, series ? series[context->metric->id] : side);
        column_append(columns->asleep, is_off_cpu(context->metric));
        column_append(columns->rows, MAX(rows, 1));
    }
    g_free(order.starts);
    g_free(order.slices);
}

void page_add_samples(const struct page *page, const uint32_t *series)
{
    /* Two runs have no thread in common, so a diff has one nameless thread for both. */
    const struct profile *profile = page->profiles[0];
    const struct thread nameless = {
        .name = "", .pool = "", .process = &(struct process){.name = ""}};
    json_object *threads = page_add(page->data, "threads", json_object_new_array());
    if (is_diff_page(page))
        add_thread(page_append_object(threads), profile, &nameless);
    for (guint i = 0; !is_diff_page(page) && i < profile->threads->len; i++)
        add_thread(page_append_object(threads), profile, profile->threads->pdata[i]);
    if (has_timeline(page))
        add_timeline(page->data, profile);

    json_object *tallies = page_add(page->data, "tallies", json_object_new_object());
    json_object *rows = page_add(page->data, "rows", json_object_new_object());
    struct columns columns = {
        page_add_column(tallies, "node"),   page_add_column(tallies, "thread"),
        page_add_column(tallies, "series"), page_add_column(tallies, "asleep"),
        page_add_column(tallies, "rows"),   page_add_column(rows, "slot"),
        page_add_column(rows, "weight"),    page_add_column(rows, "samples")};
    for (enum side side = BEFORE; side < SIDES && page->profiles[side]; side++)
        add_tallies(page, side, series, &columns);
}
