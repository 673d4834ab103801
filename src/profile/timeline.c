#include "profile/timeline.h"

enum {
    SHORTEST_SLICE_NS = 1000000,
    /* Enough slices to drag across a screen, and in a long capture to see within each second. */
    SCREEN_SLICES = 2000,
    SUB_SECOND_SLICE_NS = 20000000,
    MOST_SLICES = 200000,
    /* Fine slices keep nearly every sample apart, which is too costly past this many. */
    MOST_FINE_SAMPLES = 1000000,
    COARSE_SLICES = 240
};

uint64_t round_slice_up(uint64_t ns)
{
    uint64_t power = SHORTEST_SLICE_NS;
    while (ns > 5 * power)
        power *= 10;
    return power * (ns <= power ? 1 : ns <= 2 * power ? 2 : 5);
}

void plan_slices(struct builder *builder)
{
    struct profile *profile = builder->profile;
    uint64_t span_ns = profile->duration_ns;
    double share = (double)span_ns / (double)MAX(builder->last_ns - builder->first_ns, 1);
    uint64_t fine_ns =
        MAX(MIN(span_ns / SCREEN_SLICES, SUB_SECOND_SLICE_NS), span_ns / MOST_SLICES);
    bool is_fine = share * (double)builder->time_count <= MOST_FINE_SAMPLES;
    profile->slice_ns = round_slice_up(is_fine ? fine_ns : span_ns / COARSE_SLICES);
    profile->slice_count = (uint32_t)((MAX(span_ns, 1) - 1) / profile->slice_ns + 1);
}

/* A thread's samples come in the order of time, so only a tally's latest slice is worth finding. */
void add_to_timeline(struct builder *builder, uint32_t tally, uint64_t time_ns,
                     struct amount amount)
{
    const struct profile *profile = builder->profile;
    uint64_t since_start = MAX(time_ns, profile->start_ns) - profile->start_ns;
    uint32_t index = (uint32_t)MIN(since_start / profile->slice_ns, profile->slice_count - 1);
    if (tally >= builder->latest_slices->len)
        g_array_set_size(builder->latest_slices, tally + 1);
    struct latest_slice *latest =
        &g_array_index(builder->latest_slices, struct latest_slice, tally);
    if (latest->id && latest->index == index) {
        amount_add(&g_array_index(profile->slices, struct slice, latest->id - 1).amount, amount);
        return;
    }
    g_array_append_vals(profile->slices, &(struct slice){tally, index, amount}, 1);
    *latest = (struct latest_slice){profile->slices->len, index};
}
