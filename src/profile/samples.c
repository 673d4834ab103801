/* Samples, and the processes, threads, metrics and contexts that they belong to. */
#include "profile/builder.h"
#include "profile/filter.h"
#include "profile/shape.h"
#include "profile/timeline.h"

#include <string.h>

struct process *intern_process(struct builder *builder, uint32_t pid, uint32_t stream)
{
    uint64_t key[] = {OBJECT_PROCESS, pid, stream};
    bool is_new;
    struct process *process = intern_object(builder, key, sizeof key, sizeof *process, &is_new);
    if (is_new) {
        GPtrArray *all = builder->profile->processes;
        *process = (struct process){.id = all->len,
                                    .pid = pid,
                                    .stream = stream,
                                    .name = builder->empty,
                                    .command = builder->empty};
        g_ptr_array_add(all, process);
    }
    return process;
}

const struct metric *intern_metric(struct builder *builder, const char *name, const char *unit,
                                   uint64_t period)
{
    uint64_t key[] = {OBJECT_METRIC, (uintptr_t)name};
    bool is_new;
    struct metric *metric = intern_object(builder, key, sizeof key, sizeof *metric, &is_new);
    if (is_new) {
        GPtrArray *all = builder->profile->metrics;
        *metric = (struct metric){.id = all->len, .name = name, .unit = unit};
        g_ptr_array_add(all, metric);
    }
    if (strcmp(metric->unit, unit) != 0)
        add_note(builder, "the input has %s in both %s and %s; all of it is shown as %s", name,
                 metric->unit, unit, metric->unit);
    if (metric->period == 0)
        metric->period = period;
    return metric;
}

static const struct thread *intern_thread(struct builder *builder, struct thread given)
{
    uint64_t key[] = {OBJECT_THREAD, given.process->id, given.tid};
    bool is_new;
    struct thread *thread = intern_object(builder, key, sizeof key, sizeof *thread, &is_new);
    if (is_new) {
        *thread = given;
        thread->id = builder->profile->threads->len;
        g_ptr_array_add(builder->profile->threads, thread);
    }
    if (*given.name && builder->pass == PASS_COUNT)
        thread->name = given.name;
    return thread;
}

static const struct context *intern_context(struct builder *builder, struct context given)
{
    enum { FIXED_WORDS = 3 };
    size_t texts = 2 * (size_t)given.label_count;
    uint64_t *key = g_new(uint64_t, FIXED_WORDS + texts);
    key[0] = OBJECT_CONTEXT;
    key[1] = given.metric->id;
    key[2] = (uintptr_t)given.thread;
    for (size_t i = 0; i < texts; i++)
        key[FIXED_WORDS + i] = (uintptr_t)given.labels[i];

    bool is_new;
    struct {
        struct context context;
        const char *labels[];
    } *stored = intern_object(builder, key, (FIXED_WORDS + texts) * sizeof *key,
                              sizeof *stored + texts * sizeof(char *), &is_new);
    if (is_new) {
        for (size_t i = 0; i < texts; i++)
            stored->labels[i] = given.labels[i];
        stored->context = given;
        stored->context.labels = stored->labels;
        stored->context.id = builder->profile->contexts->len;
        g_ptr_array_add(builder->profile->contexts, &stored->context);
    }
    g_free(key);
    return &stored->context;
}

struct attribution attribute_samples(struct builder *builder, const struct metric *metric,
                                     struct thread thread, const char *const *labels,
                                     size_t label_count)
{
    if (builder->pass == PASS_FIND_START ||
        !filter_wants_context(builder->filter, &thread, labels, label_count))
        return (struct attribution){0};

    struct context context = {.metric = metric};
    if (builder->request->detail & DETAIL_THREADS)
        context.thread = intern_thread(builder, thread);
    if (builder->request->detail & DETAIL_LABELS) {
        context.labels = labels;
        context.label_count = (uint32_t)label_count;
    }
    for (size_t i = 0; i < label_count && !context.label_count; i++) {
        context.labels = &labels[2 * i];
        context.label_count = labels[2 * i] == builder->group_label;
    }
    return (struct attribution){intern_context(builder, context),
                                thread.tid ? (uint64_t)thread.process->pid << 32 | thread.tid : 0};
}

void add_time(struct builder *builder, uint64_t time_ns)
{
    if (time_ns && (builder->first_ns == 0 || time_ns < builder->first_ns))
        builder->first_ns = time_ns;
    builder->last_ns = MAX(builder->last_ns, time_ns);
    builder->time_count++;
}

/* The index of an element in `array`, which gains `blank` when `ids` lacks the key. */
static uint32_t find_or_append(GHashTable *ids, void *key, GArray *array, const void *blank)
{
    uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(ids, key));
    if (id == 0) {
        id = g_array_append_vals(array, blank, 1)->len;
        g_hash_table_insert(ids, key, GUINT_TO_POINTER(id));
    }
    return id - 1;
}

static void settle(struct profile *profile, struct stack_facts *facts)
{
    if (facts->context)
        amount_add(&g_array_index(profile->tallies, struct tally, facts->tally).amount,
                   facts->unsettled);
    facts->unsettled = (struct amount){0};
}

static uint32_t add_to_tally(struct builder *builder, uint32_t stack, uint32_t context,
                             struct amount amount)
{
    struct stack_facts *facts = facts_of(builder, stack);
    if (facts->context != context + 1) {
        settle(builder->profile, facts);
        facts->context = context + 1;
        facts->tally =
            find_or_append(builder->tally_ids, pair_key(stack, context), builder->profile->tallies,
                           &(struct tally){.stack = stack, .context = context});
    }
    amount_add(&facts->unsettled, amount);
    return facts->tally;
}

static void count(struct builder *builder, const struct timed_sample *sample)
{
    if (sample->stack == 0)
        return;
    uint32_t tally = add_to_tally(builder, sample->stack, sample->context, sample->amount);
    if (builder->profile->slice_ns)
        add_to_timeline(builder, tally, sample->time_ns, sample->amount);
}

uint32_t allocation_site(const struct profile *profile, uint32_t context, uint32_t stack)
{
    const char *metric = context_at(profile, context)->metric->name;
    if (strcmp(metric, "nativemem") != 0 && strcmp(metric, "nativelive") != 0)
        return stack;
    for (; stack_at(profile, stack).parent; stack = stack_at(profile, stack).parent) {
        const struct location *leaf = location_at(profile, stack_at(profile, stack).location);
        if (!g_str_has_prefix(leaf->frames[leaf->frame_count - 1].function->name, "operator new") ||
            facts_of(profile->builder, stack_at(profile, stack).parent)->unwanted)
            break;
    }
    return stack;
}

static void replay(struct builder *builder, uint32_t context, const struct timed_sample *sample)
{
    /* A sample with no tally is from a file that has been rewritten meanwhile. */
    if (!facts_of(builder, sample->stack)->unwanted &&
        g_hash_table_contains(builder->tally_ids, pair_key(sample->stack, context))) {
        struct timed_sample shown = *sample;
        shown.context = context;
        shown.stack =
            shaped_stack(builder, allocation_site(builder->profile, context, sample->stack));
        builder->visit(&shown, builder->visit_data);
    }
}

void add_sample(struct builder *builder, struct attribution *attribution, uint32_t stack,
                uint64_t time_ns, struct amount amount)
{
    add_time(builder, time_ns);
    add_timed_sample(builder, attribution,
                     &(struct timed_sample){.stack = stack, .time_ns = time_ns, .amount = amount});
}

void add_timed_sample(struct builder *builder, struct attribution *attribution,
                      const struct timed_sample *sample)
{
    if (!attribution->context || sample->time_ns < builder->from_ns ||
        sample->time_ns >= builder->to_ns)
        return;
    uint32_t stack = sample->stack, context = attribution->context->id;
    if (builder->pass == PASS_REPLAY) {
        replay(builder, context, sample);
        return;
    }
    if (attribution->thread_key) {
        g_hash_table_add(builder->tids, GSIZE_TO_POINTER(attribution->thread_key));
        attribution->thread_key = 0;
    }
    __builtin_prefetch(facts_of(builder, stack), 1);
    __builtin_prefetch(&facts_of(builder, stack)->unsettled.samples, 1);
    struct timed_sample *slot = &builder->waiting[builder->sample_count++ % WAITING_SAMPLES];
    count(builder, slot);
    /* Only what is counted. A wide copy of what was just stored would stall the CPU. */
    slot->stack = stack;
    slot->context = context;
    slot->time_ns = sample->time_ns;
    slot->amount = sample->amount;
}

void settle_tallies(struct builder *builder)
{
    for (size_t i = 0; i < WAITING_SAMPLES; i++)
        count(builder, &builder->waiting[(builder->sample_count + i) % WAITING_SAMPLES]);
    for (size_t i = 0; i < builder->facts->len; i++)
        settle(builder->profile, facts_of(builder, i));
}
