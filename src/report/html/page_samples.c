/* Who took the samples and when: the page's threads, timeline, tallies and rows. */
#include "profile/groups.h"
#include "report/html/page_data.h"
#include "report/html/page_json.h"

enum { MOST_LEVEL_STEPS = 1000 };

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
    if (thread->tid == 0)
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

/* The slices of each tally, as lists. Indexes are plus 1, so that 0 ends a list. */
struct slice_lists {
    uint32_t *first, *next;
};

static struct slice_lists list_slices(const struct profile *profile)
{
    struct slice_lists lists = {g_new0(uint32_t, profile->tallies->len + 1),
                                g_new0(uint32_t, profile->slices->len + 1)};
    for (uint32_t id = profile->slices->len; id > 0; id--) {
        uint32_t *first = &lists.first[g_array_index(profile->slices, struct slice, id - 1).tally];
        lists.next[id] = *first;
        *first = id;
    }
    return lists;
}

static void add_tallies(const struct page *page, enum side side, const uint32_t *series,
                        const struct columns *columns)
{
    const struct profile *profile = page->profiles[side];
    struct slice_lists lists = list_slices(profile);
    for (guint i = 0; i < profile->tallies->len; i++) {
        const struct tally *tally = tally_at(profile, i);
        const struct context *context = context_at(profile, tally->context);
        struct amount amount = page_amount(page, side, tally);
        if (!amount.weight)
            continue;
        uint32_t rows = 0;
        for (uint32_t id = has_timeline(page) ? lists.first[i] : 0; id; id = lists.next[id]) {
            const struct slice *slice = &g_array_index(profile->slices, struct slice, id - 1);
            add_row(columns, slice->index, slice->amount);
            rows++;
        }
        if (rows == 0)
            add_row(columns, 0, amount);
        column_append(columns->node, page->node_of_stack[side][tally->stack]);
        column_append(columns->thread, series ? context->thread->id : 0);
        column_append(columns->series, series ? series[context->metric->id] : side);
        column_append(columns->asleep, is_off_cpu(context->metric));
        column_append(columns->rows, MAX(rows, 1));
    }
    g_free(lists.first);
    g_free(lists.next);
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
