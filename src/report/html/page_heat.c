/* The heat map of a capture whose timeline is too coarse to give one: the page's first value, for
 * all threads together. */
#include "profile/timeline.h"
#include "report/html/page_data.h"
#include "report/html/page_json.h"

/* page/heat_map.js has the first two as well. */
enum { FINEST_CELL_NS = 20000000, COARSEST_CELL_NS = 100000000, MOST_CELLS = 1000000 };

struct heat {
    const struct profile *profile;
    bool *counts; /* by context */
    uint64_t cell_ns, cell_count, *cells;
};

static void add_to_cell(const struct timed_sample *sample, void *data)
{
    const struct heat *heat = data;
    const struct profile *profile = heat->profile;
    /* Nothing says when the time that was not sampled passed. */
    if (!sample->amount.samples || !heat->counts[sample->context])
        return;
    uint64_t since_start = MAX(sample->time_ns, profile->start_ns) - profile->start_ns;
    heat->cells[MIN(since_start / heat->cell_ns, heat->cell_count - 1)] +=
        profile->value.counts_samples ? sample->amount.samples : sample->amount.weight;
}

void page_add_heat(json_object *timeline, const struct profile *profile)
{
    uint64_t cell_ns = round_slice_up(MAX(profile->duration_ns / MOST_CELLS, FINEST_CELL_NS));
    if (profile->slice_ns <= COARSEST_CELL_NS || cell_ns > COARSEST_CELL_NS)
        return;
    g_autofree bool *counts = g_new(bool, profile->contexts->len);
    bool is_wall = g_str_equal(profile->value.name, "wall");
    for (guint i = 0; i < profile->contexts->len; i++) {
        const struct metric *metric = context_at(profile, i)->metric;
        counts[i] = metric->chosen && !(is_wall && is_off_cpu(metric));
    }
    uint64_t count = (profile->duration_ns - 1) / cell_ns + 1;
    g_autofree uint64_t *cells = g_new0(uint64_t, count);
    profile_each_sample(profile, add_to_cell,
                        &(struct heat){profile, counts, cell_ns, count, cells});

    json_object *heat = page_add(timeline, "heat", json_object_new_object());
    page_add_number(heat, "cellNs", cell_ns);
    GString *column = page_add_column(heat, "cells");
    for (uint64_t i = 0; i < count; i++)
        column_append(column, cells[i]);
}
