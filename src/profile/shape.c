#include "profile/shape.h"

#include "profile/filter.h"
#include "profile/language.h"

static const uint32_t no_location = UINT32_MAX - 1, not_yet_shaped = UINT32_MAX;

struct shaper {
    struct builder *builder;
    const struct profile_request *request;
    bool *is_subject;    /* by function: the class or lock that ends an event's stack */
    uint32_t *locations; /* each one's shaped form, when it lies wholly within the focus */
};

static bool is_in_language(const struct shaper *shaper, const struct source_frame *frame)
{
    unsigned wanted = shaper->request->languages;
    return !wanted || wanted & 1U << language_of(frame) || shaper->is_subject[frame->function->id];
}

/* A marker tells what is missing from a stack, so it goes only when --hide names it. */
static bool is_kept(const struct shaper *shaper, const struct source_frame *frame)
{
    const struct filter *filter = shaper->builder->filter;
    if (filter_matches(filter, PATTERN_HIDE, frame->function))
        return false;
    if (frame->kind == KIND_MARKER)
        return true;
    if (shaper->request->no_inline && frame->kind == KIND_INLINED)
        return false;
    return is_in_language(shaper, frame) &&
           (!shaper->request->showing || filter_matches(filter, PATTERN_SHOW, frame->function));
}

/* What is kept of a location's `count` innermost frames. */
static uint32_t shape_location(const struct shaper *shaper, const struct location *location,
                               uint32_t count)
{
    uint32_t kept = 0;
    for (size_t i = 0; i < count; i++)
        kept += is_kept(shaper, &location->frames[i]);
    if (kept == 0 || kept == location->frame_count)
        return kept ? location->id : no_location;

    struct {
        struct location location;
        struct source_frame frames[];
    } *part = builder_alloc(shaper->builder, sizeof *part + kept * sizeof *part->frames);
    part->location = *location;
    part->location.frames = part->frames;
    part->location.frame_count = 0;
    for (size_t i = 0; i < count; i++)
        if (is_kept(shaper, &location->frames[i]))
            part->frames[part->location.frame_count++] = location->frames[i];
    return add_location(shaper->builder, &part->location);
}

/* How many of a location's frames are the outermost one that --focus matches, or lie within it. */
static uint32_t frames_in_focus(const struct filter *filter, const struct location *location)
{
    uint32_t count = location->frame_count;
    while (count > 0 &&
           !filter_matches(filter, PATTERN_FOCUS, location->frames[count - 1].function))
        count--;
    return count;
}

static void shape_tree(struct shaper *shaper, uint32_t *shaped, uint32_t stack_count)
{
    struct builder *builder = shaper->builder;
    bool *in_focus = g_new(bool, stack_count);
    uint32_t *as_root =
        g_memdup2(shaper->locations, builder->profile->locations->len * sizeof *as_root);
    in_focus[0] = !shaper->request->focusing;
    for (uint32_t i = 1; i < stack_count; i++) {
        struct stack stack = stack_at(builder->profile, i);
        const struct location *location = location_at(builder->profile, stack.location);
        bool is_within = in_focus[stack.parent];
        uint32_t count =
            is_within ? location->frame_count : frames_in_focus(builder->filter, location);
        in_focus[i] = count > 0;
        uint32_t *kept = &(is_within ? shaper->locations : as_root)[stack.location];
        if (*kept == not_yet_shaped)
            *kept = shape_location(shaper, location, count);
        shaped[i] = shaped[stack.parent];
        if (*kept != no_location)
            shaped[i] = intern_stack(builder, shaped[i], *kept);
    }
    g_free(in_focus);
    g_free(as_root);
}

/* A stack that loses all its code still has its weight. */
static void mark_emptied(struct builder *builder, uint32_t stack)
{
    const struct profile *profile = builder->profile;
    uint32_t *shaped = &builder->shaped[stack];
    if (*shaped) {
        const struct location *leaf = location_at(profile, stack_at(profile, *shaped).location);
        if (leaf->id == stack_at(profile, stack).location ||
            !g_str_has_prefix(leaf->frames->function->name, "[truncated:"))
            return;
    }
    *shaped = intern_stack(builder, *shaped, intern_marker(builder, "[hidden]"));
}

static bool *find_subjects(const struct profile *profile)
{
    bool *is_subject = g_new0(bool, profile->functions->len + 1);
    for (size_t i = 0; i < profile->tallies->len; i++) {
        const struct tally *tally = tally_at(profile, i);
        const struct source_frame *leaf =
            location_at(profile, stack_at(profile, tally->stack).location)->frames;
        if (leaf->kind == KIND_STUB && is_of_calls(context_at(profile, tally->context)->metric))
            is_subject[leaf->function->id] = true;
    }
    return is_subject;
}

static void note_absent_languages(struct builder *builder)
{
    const struct profile *profile = builder->profile;
    unsigned absent = builder->request->languages;
    for (size_t i = 0; absent && i < profile->locations->len; i++)
        absent &= ~(1U << language_of(location_at(profile, i)->frames));
    for (size_t i = 0; language_names[i]; i++)
        if (absent & 1U << i)
            add_note(builder, "this profile has no %s frames", language_names[i]);
}

void shape_stacks(struct builder *builder)
{
    struct profile *profile = builder->profile;
    const struct profile_request *request = builder->request;
    if (!request->hiding && !request->showing && !request->focusing && !request->no_inline &&
        !request->languages)
        return;
    note_absent_languages(builder);
    bool *is_subject = find_subjects(profile);
    uint32_t *locations = g_new(uint32_t, profile->locations->len + 1);
    for (size_t i = 0; i < profile->locations->len; i++)
        locations[i] = not_yet_shaped;
    builder->shaped = builder_alloc(builder, profile->stacks->len * sizeof *builder->shaped);
    shape_tree(&(struct shaper){builder, request, is_subject, locations}, builder->shaped,
               profile->stacks->len);
    g_free(is_subject);
    g_free(locations);
    for (size_t i = 0; i < profile->tallies->len; i++) {
        struct tally *tally = &g_array_index(profile->tallies, struct tally, i);
        mark_emptied(builder, tally->stack);
        tally->stack = builder->shaped[tally->stack];
    }
}
