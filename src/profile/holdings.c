#include "profile/holdings.h"

#include <string.h>

struct block {
    struct attribution attribution;
    struct timed_sample sample;
};

struct holding {
    struct builder *builder;
    const struct metric *metric;
    uint32_t pid;
    uint64_t series, start_ns, end_ns;
    GHashTable *blocks; /* by id */
};

struct step {
    uint64_t time_ns;
    uint64_t growth; /* wraps for a fall */
    uint32_t stack, metric;
};

struct holdings {
    GPtrArray *all;
    GHashTable *of_input; /* by series and metric */
    GArray *steps;
};

static void free_holding(void *holding)
{
    g_hash_table_unref(((struct holding *)holding)->blocks);
    g_free(holding);
}

static guint hash_id(const void *id)
{
    return (guint)(GPOINTER_TO_SIZE(id) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static gboolean is_same_series(const void *left, const void *right)
{
    const struct holding *a = left, *b = right;
    return a->series == b->series && a->pid == b->pid && a->metric == b->metric;
}

static guint hash_series(const void *holding)
{
    return hash_id(GSIZE_TO_POINTER(((const struct holding *)holding)->series));
}

struct holding *holding_of(struct builder *builder, const struct process *process,
                           const struct metric *metric, uint64_t series)
{
    if (!builder->holdings) {
        builder->holdings = g_new(struct holdings, 1);
        *builder->holdings = (struct holdings){g_ptr_array_new_with_free_func(free_holding),
                                               g_hash_table_new(hash_series, is_same_series),
                                               g_array_new(false, false, sizeof(struct step))};
    }
    struct holding wanted = {builder,           metric, process->pid, series, process->start_ns,
                             process->start_ns, NULL};
    struct holding *holding = g_hash_table_lookup(builder->holdings->of_input, &wanted);
    if (!holding) {
        holding = g_memdup2(&wanted, sizeof wanted);
        holding->blocks = g_hash_table_new_full(hash_id, NULL, NULL, g_free);
        g_ptr_array_add(builder->holdings->all, holding);
        g_hash_table_add(builder->holdings->of_input, holding);
    }
    return holding;
}

void holding_lasts_until(struct holding *holding, uint64_t time_ns)
{
    holding->end_ns = MAX(holding->end_ns, time_ns);
}

static void set_weight(struct holding *holding, struct block *block, uint64_t weight,
                       uint64_t time_ns)
{
    struct step step = {time_ns, weight - block->sample.amount.weight, block->sample.stack,
                        holding->metric->id};
    if (holding->builder->pass == PASS_COUNT && step.growth)
        g_array_append_val(holding->builder->holdings->steps, step);
    block->sample.amount.weight = weight;
}

static void replay_release(struct builder *builder, const struct block *block, uint64_t time_ns)
{
    if (block->sample.time_ns >= builder->from_ns &&
        !facts_of(builder, block->sample.stack)->unwanted)
        builder->visit(&(struct timed_sample){.context = block->attribution.context->id,
                                              .time_ns = time_ns,
                                              .block = block->sample.block},
                       builder->visit_data);
}

void holding_change(struct holding *holding, uint64_t id, uint64_t weight, uint64_t time_ns)
{
    add_time(holding->builder, time_ns);
    holding_lasts_until(holding, time_ns);
    struct block *block = g_hash_table_lookup(holding->blocks, GSIZE_TO_POINTER(id));
    if (!block || time_ns >= holding->builder->to_ns)
        return;
    set_weight(holding, block, weight, MAX(time_ns, block->sample.time_ns));
    if (weight == 0 && holding->builder->pass == PASS_REPLAY)
        replay_release(holding->builder, block, time_ns);
    if (weight == 0)
        g_hash_table_remove(holding->blocks, GSIZE_TO_POINTER(id));
}

void holding_add(struct holding *holding, uint64_t id, struct attribution attribution,
                 struct timed_sample sample, uint64_t since_ns)
{
    holding_change(holding, id, 0, since_ns);
    if (!attribution.context || since_ns >= holding->builder->to_ns)
        return;
    struct block *block = g_new(struct block, 1);
    *block = (struct block){attribution, sample};
    block->sample.amount.weight = 0;
    set_weight(holding, block, sample.amount.weight, since_ns);
    g_hash_table_insert(holding->blocks, GSIZE_TO_POINTER(id), block);
}

void holdings_end_input(struct builder *builder)
{
    if (builder->holdings)
        g_hash_table_remove_all(builder->holdings->of_input);
}

static int compare_holdings(const void *left, const void *right)
{
    const struct holding *a = *(struct holding *const *)left, *b = *(struct holding *const *)right;
    return a->series != b->series ? compare_numbers(a->series, b->series)
                                  : compare_numbers(a->start_ns, b->start_ns);
}

/* Each file of a loop begins with all that is held, so only the last one's blocks count. */
static void settle(struct holding *holding, const struct holding *next)
{
    bool goes_on =
        next && is_same_series(holding, next) && next->start_ns < holding->builder->to_ns;
    GHashTableIter blocks;
    g_hash_table_iter_init(&blocks, holding->blocks);
    for (struct block *block; g_hash_table_iter_next(&blocks, NULL, (void **)&block);) {
        if (!goes_on && block->sample.amount.weight)
            add_timed_sample(holding->builder, &block->attribution, &block->sample);
        set_weight(holding, block, 0, goes_on ? next->start_ns : holding->end_ns + 1);
    }
}

void holdings_settle(struct builder *builder)
{
    if (!builder->holdings)
        return;
    GPtrArray *all = builder->holdings->all;
    g_ptr_array_sort(all, compare_holdings);
    for (size_t i = 0; i < all->len; i++)
        settle(all->pdata[i], i + 1 < all->len ? all->pdata[i + 1] : NULL);
    g_ptr_array_set_size(all, 0);
}

static int compare_steps(const void *left, const void *right)
{
    const struct step *a = left, *b = right;
    return a->metric != b->metric ? compare_numbers(a->metric, b->metric)
                                  : compare_numbers(a->time_ns, b->time_ns);
}

/* Notes that the level held from one time up to another. */
static void add_level(struct builder *builder, struct metric *metric, uint64_t level,
                      uint64_t from_ns, uint64_t until_ns)
{
    const struct profile *profile = builder->profile;
    from_ns = MAX(from_ns, profile->start_ns);
    until_ns = MIN(until_ns, builder->to_ns);
    if (from_ns >= until_ns || (int64_t)level <= 0)
        return;
    if (level > metric->peak) {
        metric->peak = level;
        metric->peak_ns = from_ns - builder->first_ns;
    }
    if (!profile->slice_ns)
        return;
    if (!metric->levels)
        metric->levels = builder_alloc(builder, profile->slice_count * sizeof *metric->levels);
    uint64_t last =
        MIN((until_ns - 1 - profile->start_ns) / profile->slice_ns, profile->slice_count - 1);
    for (uint64_t i = (from_ns - profile->start_ns) / profile->slice_ns; i <= last; i++)
        metric->levels[i] = MAX(metric->levels[i], level);
}

void holdings_measure(struct builder *builder)
{
    if (!builder->holdings)
        return;
    GArray *steps = builder->holdings->steps;
    g_array_sort(steps, compare_steps);
    uint64_t level = 0;
    for (size_t i = 0; i + 1 < steps->len; i++) {
        const struct step *step = &g_array_index(steps, struct step, i), *next = step + 1;
        if (!facts_of(builder, step->stack)->unwanted)
            level += step->growth;
        if (next->metric != step->metric)
            level = 0;
        add_level(builder, builder->profile->metrics->pdata[step->metric], level, step->time_ns,
                  next->time_ns);
    }
    g_array_set_size(steps, 0);
}

void holdings_free(struct builder *builder)
{
    if (!builder->holdings)
        return;
    g_hash_table_unref(builder->holdings->of_input);
    g_ptr_array_unref(builder->holdings->all);
    g_array_unref(builder->holdings->steps);
    g_clear_pointer(&builder->holdings, g_free);
}
