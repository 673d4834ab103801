#include "profile/filter.h"

#include <string.h>

enum { MAX_PATTERNS = 64 };

struct filter {
    const struct profile_request *request;
    GPtrArray *patterns;           /* GRegex */
    uint64_t of_use[PATTERN_USES]; /* a bit for each */
    uint64_t *of_function;         /* likewise: those that match it */
};

static bool add_patterns(struct filter *filter, const char *const *texts, uint64_t *bits,
                         GError **error)
{
    for (; texts && *texts; texts++) {
        if (filter->patterns->len == MAX_PATTERNS)
            return fail(error, "there can be at most %d frame patterns", MAX_PATTERNS);
        g_autoptr(GError) cause = NULL;
        GRegex *pattern = g_regex_new(*texts, 0, 0, &cause);
        if (!pattern)
            return fail(error, "'%s' is not a regular expression (%s)", *texts, cause->message);
        *bits |= UINT64_C(1) << filter->patterns->len;
        g_ptr_array_add(filter->patterns, pattern);
    }
    return true;
}

struct filter *filter_new(const struct profile_request *request, GError **error)
{
    struct filter *filter = g_new0(struct filter, 1);
    filter->request = request;
    filter->patterns = g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref);
    const char *const *lists[PATTERN_USES] = {request->matching, request->excluding,
                                              request->focusing, request->hiding, request->showing};
    for (size_t use = 0; filter && use < PATTERN_USES; use++)
        if (!add_patterns(filter, lists[use], &filter->of_use[use], error))
            g_clear_pointer(&filter, filter_free);
    return filter;
}

void filter_free(struct filter *filter)
{
    g_ptr_array_unref(filter->patterns);
    g_free(filter->of_function);
    g_free(filter);
}

static bool is_chosen(const char *const *choices, uint32_t id, const char *name)
{
    if (!choices || !*choices)
        return true;
    char number[16];
    g_snprintf(number, sizeof number, "%u", id);
    for (; *choices; choices++)
        if (strcmp(*choices, number) == 0 || g_pattern_match_simple(*choices, name))
            return true;
    return false;
}

bool filter_wants_process(const struct filter *filter, const struct process *process)
{
    return is_chosen(filter->request->processes, process->pid, process->name);
}

static bool has_label(const char *term, const char *const *labels, size_t label_count)
{
    size_t length = strcspn(term, "=");
    for (size_t i = 0; i < label_count; i++) {
        const char *key = labels[2 * i], *value = labels[2 * i + 1];
        if (strncmp(key, term, length) == 0 && key[length] == '\0')
            return !term[length] || g_pattern_match_simple(term + length + 1, value);
    }
    return false;
}

static bool same_key(const char *a, const char *b)
{
    size_t length = strcspn(a, "=");
    return length == strcspn(b, "=") && strncmp(a, b, length) == 0;
}

bool filter_wants_context(const struct filter *filter, const struct thread *thread,
                          const char *const *labels, size_t label_count)
{
    const char *const *terms = filter->request->labels;
    for (size_t i = 0; terms && terms[i]; i++) {
        bool found = false;
        for (size_t j = 0; terms[j] && !found; j++)
            found = same_key(terms[i], terms[j]) && has_label(terms[j], labels, label_count);
        if (!found)
            return false;
    }
    return filter_wants_process(filter, thread->process) &&
           is_chosen(filter->request->threads, thread->tid, thread->name);
}

bool filter_matches(const struct filter *filter, enum pattern_use use,
                    const struct function *function)
{
    return filter->of_use[use] && filter->of_function[function->id] & filter->of_use[use];
}

static void match_functions(struct builder *builder)
{
    const struct profile *profile = builder->profile;
    struct filter *filter = builder->filter;
    uint64_t *of_function = filter->of_function = g_new0(uint64_t, profile->functions->len + 1);
    uint64_t idle = filter->of_use[PATTERN_HIDE] | filter->of_use[PATTERN_SHOW];
    for (size_t i = 0; i < profile->functions->len; i++) {
        const struct function *function = g_ptr_array_index(profile->functions, i);
        for (size_t bit = 0; bit < filter->patterns->len; bit++)
            if (g_regex_match(filter->patterns->pdata[bit], function->name, 0, NULL) ||
                (function->plain_name != function->name &&
                 g_regex_match(filter->patterns->pdata[bit], function->plain_name, 0, NULL)))
                of_function[i] |= UINT64_C(1) << bit;
        idle &= ~of_function[i];
    }
    for (size_t bit = 0; bit < filter->patterns->len; bit++)
        if (idle >> bit & 1)
            add_note(builder, "no frame matches '%s'",
                     g_regex_get_pattern(filter->patterns->pdata[bit]));
}

static void mark_unwanted_stacks(struct builder *builder)
{
    const struct profile *profile = builder->profile;
    const struct filter *filter = builder->filter;
    uint64_t required = filter->of_use[PATTERN_INCLUDE], focus = filter->of_use[PATTERN_FOCUS];
    uint64_t *of_stack = g_new0(uint64_t, profile->stacks->len);
    for (size_t i = 1; i < profile->stacks->len; i++) {
        const struct location *location = location_at(profile, stack_at(profile, i).location);
        uint64_t matches = of_stack[stack_at(profile, i).parent];
        for (size_t j = 0; j < location->frame_count; j++)
            matches |= filter->of_function[location->frames[j].function->id];
        of_stack[i] = matches;
        facts_of(builder, i)->unwanted =
            (matches & (required | filter->of_use[PATTERN_EXCLUDE])) != required ||
            (focus && !(matches & focus));
    }
    g_free(of_stack);
}

void filter_stacks(struct builder *builder)
{
    if (builder->filter->patterns->len == 0)
        return;
    match_functions(builder);
    mark_unwanted_stacks(builder);

    GArray *tallies = builder->profile->tallies, *slices = builder->profile->slices;
    uint32_t *new_ids = g_new0(uint32_t, tallies->len + 1); /* plus 1 */
    uint32_t kept = 0;
    for (size_t i = 0; i < tallies->len; i++) {
        struct tally tally = g_array_index(tallies, struct tally, i);
        if (facts_of(builder, tally.stack)->unwanted)
            continue;
        g_array_index(tallies, struct tally, kept++) = tally;
        new_ids[i] = kept;
    }
    g_array_set_size(tallies, kept);

    kept = 0;
    for (size_t i = 0; i < slices->len; i++) {
        struct slice slice = g_array_index(slices, struct slice, i);
        if (new_ids[slice.tally] == 0)
            continue;
        slice.tally = new_ids[slice.tally] - 1;
        g_array_index(slices, struct slice, kept++) = slice;
    }
    g_array_set_size(slices, kept);
    g_free(new_ids);
}
