#include "profile/blind_spots.h"

#include "profile/symbols/origin.h"
#include "profile/totals.h"

#include <string.h>

/* One or two samples are over 5% of a short run, and say nothing about it. */
enum { NOTED_PERCENT = 5, FEWEST_SAMPLES = 3 };

/* Stacks that lack the same thing for the same reason. */
struct cause {
    const char *reason;            /* of a truncation; NULL for missing names */
    const struct mapping *mapping; /* where the name is missing or the walk ended, if in a file */
    uint64_t weight;
};

struct blind_spot {
    GArray *causes;
    struct amount amount;
};

static void add_cause(struct blind_spot *spot, struct cause cause, struct amount amount)
{
    size_t i = 0;
    const struct cause *known = (const struct cause *)spot->causes->data;
    while (i < spot->causes->len &&
           (known[i].reason != cause.reason || known[i].mapping != cause.mapping))
        i++;
    if (i == spot->causes->len)
        g_array_append_val(spot->causes, cause);
    g_array_index(spot->causes, struct cause, i).weight += amount.weight;
    amount_add(&spot->amount, amount);
}

static struct cause main_cause(const struct blind_spot *spot)
{
    struct cause heaviest = {0};
    for (size_t i = 0; i < spot->causes->len; i++)
        if (g_array_index(spot->causes, struct cause, i).weight > heaviest.weight)
            heaviest = g_array_index(spot->causes, struct cause, i);
    return heaviest;
}

/* The vDSO's private functions have no names anywhere, and its callers tell enough. */
static bool is_unnamed(const struct location *location)
{
    const char *name = location->frames->function->name;
    const struct mapping *mapping = location->mapping;
    if (!mapping)
        return location->address && strcmp(name, "[unknown]") == 0;
    return !strstr(mapping->name, "vdso") && g_str_has_prefix(name, mapping->name) &&
           g_str_has_prefix(name + strlen(mapping->name), "+0x");
}

static const char *perf_map_remedy(const struct profile *profile)
{
    static const char *const remedies[][2] = {
        {"node", "run node with --perf-basic-prof"},
        {"deno", "run deno with --v8-flags=--perf-basic-prof"},
        {"dotnet", "set DOTNET_PerfMapEnabled=1"},
        {"beam", "run erl with +JPperf true"},
        {"ruby", "run ruby with --yjit-perf"},
    };
    for (size_t i = 0; i < profile->processes->len; i++)
        for (size_t j = 0; j < G_N_ELEMENTS(remedies); j++)
            if (g_str_has_prefix(((struct process *)profile->processes->pdata[i])->name,
                                 remedies[j][0]))
                return remedies[j][1];
    return "have the JIT write /tmp/perf-PID.map";
}

static char *explain_unnamed(const struct profile *profile, struct cause cause)
{
    if (!cause.mapping)
        return g_strdup_printf("in code that a JIT made: %s", perf_map_remedy(profile));
    const char *problem = origin_of(cause.mapping)->problem;
    if (problem)
        return g_strdup_printf("in %s, which %s: set SIGWALK_SYSROOT to a folder that has the "
                               "original at that path",
                               cause.mapping->path, problem);
    return g_strdup_printf("in %s, which is stripped: install its debug file, or set "
                           "DEBUGINFOD_URLS for 'sigwalk report'",
                           cause.mapping->path);
}

static char *explain_truncation(struct cause cause)
{
    if (g_strcmp0(cause.reason, "depth_limit") == 0)
        return g_strdup("by depth_limit: record with a larger --depth");
    if (g_strcmp0(cause.reason, "unknown_code") == 0 && !cause.mapping)
        return g_strdup("by unknown_code, which a JIT made: have it keep frame pointers");
    if (g_str_has_suffix(cause.reason, "_cfi") && cause.mapping)
        return g_strdup_printf("by %s in %s: build it with -fasynchronous-unwind-tables; 'sigwalk "
                               "check' lists the functions that lack them",
                               cause.reason, cause.mapping->path);
    return g_strdup_printf("by %s%s%s: see \"Stacks are cut\" in the manual's troubleshooting.md",
                           cause.reason, cause.mapping ? " in " : "",
                           cause.mapping ? cause.mapping->path : "");
}

static double percent_of(const struct profile *profile, uint64_t weight)
{
    return 100 * (double)weight / (double)MAX(profile->value.total.weight, 1);
}

static void find_blind_spots(struct builder *builder, struct blind_spot *unnamed,
                             struct blind_spot *cut, struct amount *either)
{
    const struct profile *profile = builder->profile;
    /* For each stack, the location above its root: where a truncated walk ended. */
    uint32_t *last_walked = g_new0(uint32_t, profile->stacks->len);
    for (size_t i = 1; i < profile->stacks->len; i++) {
        struct stack stack = stack_at(profile, i);
        last_walked[i] =
            facts_of(builder, i)->depth <= 2 ? stack.location : last_walked[stack.parent];
    }
    for (size_t i = 0; i < profile->tallies->len; i++) {
        const struct tally *tally = tally_at(profile, i);
        struct amount value = tally_value(profile, tally);
        const struct location *leaf =
            location_at(profile, stack_at(profile, tally->stack).location);
        const struct source_frame *root =
            location_at(profile, facts_of(builder, tally->stack)->root)->frames;
        bool lacks_name = is_unnamed(leaf);
        bool is_cut =
            root->kind == KIND_MARKER && g_str_has_prefix(root->function->name, "[truncated:");
        if (lacks_name)
            add_cause(unnamed, (struct cause){.mapping = leaf->mapping}, value);
        if (is_cut)
            add_cause(cut,
                      (struct cause){truncation_reason(builder, root->function->name),
                                     location_at(profile, last_walked[tally->stack])->mapping, 0},
                      value);
        if (lacks_name || is_cut)
            amount_add(either, value);
    }
    g_free(last_walked);
}

static void note(struct builder *builder, const struct blind_spot *spot, const char *what,
                 const char *explanation)
{
    add_note(builder, "%.0f%% of the profile %s %s %s",
             percent_of(builder->profile, spot->amount.weight), what,
             spot->causes->len > 1 ? "most often" : "all", explanation);
}

void note_blind_spots(struct builder *builder)
{
    const struct profile *profile = builder->profile;
    g_autoptr(GArray) unnamed_causes = g_array_new(false, false, sizeof(struct cause));
    g_autoptr(GArray) cut_causes = g_array_new(false, false, sizeof(struct cause));
    struct blind_spot unnamed = {.causes = unnamed_causes}, cut = {.causes = cut_causes};
    struct amount either = {0};
    find_blind_spots(builder, &unnamed, &cut, &either);
    if (either.samples < FEWEST_SAMPLES || percent_of(profile, either.weight) <= NOTED_PERCENT)
        return;
    /* At least one of the two makes up half of the limit. */
    if (2 * percent_of(profile, unnamed.amount.weight) > NOTED_PERCENT) {
        g_autofree char *explanation = explain_unnamed(profile, main_cause(&unnamed));
        note(builder, &unnamed, "has no function names,", explanation);
    }
    if (2 * percent_of(profile, cut.amount.weight) > NOTED_PERCENT) {
        g_autofree char *explanation = explain_truncation(main_cause(&cut));
        note(builder, &cut, "has stacks that are cut,", explanation);
    }
}
