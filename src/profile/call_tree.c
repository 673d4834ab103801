#include "profile/call_tree.h"

#include "profile/builder.h"

#include <string.h>

struct folder {
    GArray *calls;
    GHashTable *name_ids, *call_ids;
    bool split_by_kind;
};

static uint32_t name_id(struct folder *folder, const char *name)
{
    uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(folder->name_ids, name));
    if (id == 0) {
        id = g_hash_table_size(folder->name_ids) + 1;
        g_hash_table_insert(folder->name_ids, (char *)name, GUINT_TO_POINTER(id));
    }
    return id;
}

static uint32_t find_call(struct folder *folder, struct call call, uint32_t name)
{
    uint32_t variant = folder->split_by_kind ? (uint32_t)call.kind * 2 + call.guessed : 0;
    void *key = pair_key(call.parent, name * KIND_COUNT * 2 + variant);
    uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(folder->call_ids, key));
    if (id == 0) {
        id = folder->calls->len;
        g_array_append_val(folder->calls, call);
        g_hash_table_insert(folder->call_ids, key, GUINT_TO_POINTER(id));
    }
    return id;
}

enum { REACHED = 1, HAS_VALUE = 2 };

/* Filters and shaping leave stacks behind that no tally reaches. */
static uint8_t *mark_stacks(const struct profile *profile)
{
    uint8_t *marks = g_new0(uint8_t, profile->stacks->len);
    for (size_t i = 0; i < profile->tallies->len; i++) {
        const struct tally *tally = tally_at(profile, i);
        marks[tally->stack] |= tally_value(profile, tally).weight ? REACHED | HAS_VALUE : REACHED;
    }
    for (size_t i = profile->stacks->len - 1; i > 0; i--)
        marks[stack_at(profile, i).parent] |= marks[i];
    return marks;
}

static uint32_t *fold_stacks(struct folder *folder, const struct profile *profile)
{
    uint32_t *names = g_new(uint32_t, profile->functions->len + 1);
    for (size_t i = 0; i < profile->functions->len; i++)
        names[i] = name_id(folder, ((const struct function *)profile->functions->pdata[i])->name);

    uint32_t *call_of_stack = g_new0(uint32_t, profile->stacks->len);
    uint8_t *marks = mark_stacks(profile);
    for (size_t i = 1; i < profile->stacks->len; i++) {
        if (!marks[i])
            continue;
        const struct location *location = location_at(profile, stack_at(profile, i).location);
        uint32_t id = call_of_stack[stack_at(profile, i).parent];
        for (size_t j = location->frame_count; j-- > 0;) {
            const struct source_frame *frame = &location->frames[j];
            struct call call = {.name = frame->function->name,
                                .parent = id,
                                .kind = (uint8_t)frame->kind,
                                .guessed = location->guessed,
                                .is_kernel = is_kernel(frame->function->mapping)};
            id = find_call(folder, call, names[frame->function->id]);
            if (marks[i] & HAS_VALUE) {
                struct call *found = &g_array_index(folder->calls, struct call, id);
                found->kinds |= (uint16_t)(1U << frame->kind);
                found->any_guessed |= location->guessed;
            }
        }
        call_of_stack[i] = id;
    }
    g_free(names);
    g_free(marks);
    return call_of_stack;
}

static void weigh(const struct call_tree *tree, struct call_weights *side,
                  const struct profile *profile)
{
    side->self = g_new0(struct amount, tree->count);
    for (size_t i = 0; i < profile->tallies->len; i++) {
        const struct tally *tally = tally_at(profile, i);
        amount_add(&side->self[side->call_of_stack[tally->stack]], tally_value(profile, tally));
    }
    side->total = g_memdup2(side->self, tree->count * sizeof *side->self);
    for (uint32_t i = tree->count - 1; i > 0; i--)
        amount_add(&side->total[tree->calls[i].parent], side->total[i]);
}

static int compare_calls(const void *left, const void *right, void *calls)
{
    const struct call *a = (struct call *)calls + *(const uint32_t *)left;
    const struct call *b = (struct call *)calls + *(const uint32_t *)right;
    if (a->parent != b->parent)
        return a->parent < b->parent ? -1 : 1;
    int order = strcmp(a->name, b->name);
    return order ? order : (a->kind - b->kind) * 2 + a->guessed - b->guessed;
}

static void link_children(struct call_tree *tree)
{
    uint32_t *order = g_new(uint32_t, tree->count);
    for (uint32_t i = 0; i < tree->count; i++)
        order[i] = i;
    qsort_r(order + 1, tree->count - 1, sizeof *order, compare_calls, tree->calls);
    for (uint32_t i = tree->count - 1; i > 0; i--) {
        struct call *call = &tree->calls[order[i]];
        call->next_sibling = tree->calls[call->parent].first_child;
        tree->calls[call->parent].first_child = order[i];
    }
    g_free(order);
}

struct call_tree *call_tree_new(const struct profile *profile, const struct profile *after,
                                bool split_by_kind)
{
    const struct profile *profiles[SIDES] = {profile, after};
    size_t sides = after ? SIDES : 1;
    struct folder folder = {g_array_new(false, false, sizeof(struct call)),
                            g_hash_table_new(g_str_hash, g_str_equal), pair_table_new(),
                            split_by_kind};
    g_array_append_vals(folder.calls, &(struct call){.name = "all", .kind = KIND_MARKER}, 1);

    struct call_tree *tree = g_new0(struct call_tree, 1);
    for (size_t i = 0; i < sides; i++)
        tree->sides[i].call_of_stack = fold_stacks(&folder, profiles[i]);
    g_hash_table_unref(folder.name_ids);
    g_hash_table_unref(folder.call_ids);
    tree->count = folder.calls->len;
    tree->calls = (struct call *)g_array_free(folder.calls, false);
    link_children(tree);
    for (size_t i = 0; i < sides; i++)
        weigh(tree, &tree->sides[i], profiles[i]);
    return tree;
}

void call_tree_free(struct call_tree *tree)
{
    for (size_t i = 0; i < SIDES; i++) {
        g_free(tree->sides[i].call_of_stack);
        g_free(tree->sides[i].self);
        g_free(tree->sides[i].total);
    }
    g_free(tree->calls);
    g_free(tree);
}
