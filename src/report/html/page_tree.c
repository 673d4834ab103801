/* The page's call tree: the stacks that have any weight, folded by the page's frames. */
#include "profile/builder.h"
#include "report/html/page_frames.h"
#include "report/html/page_json.h"

struct node {
    uint32_t parent, frame;
    uint32_t first_child, next_sibling;
    uint32_t place; /* in preorder */
};

struct folder {
    struct page_frames *frames;
    GArray *nodes; /* the root first */
    GHashTable *node_ids;
};

static struct node *node_at(const struct folder *folder, uint32_t id)
{
    return &g_array_index(folder->nodes, struct node, id);
}

static uint32_t find_node(struct folder *folder, uint32_t parent, uint32_t frame)
{
    uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(folder->node_ids, pair_key(parent, frame)));
    if (id == 0) {
        id = folder->nodes->len;
        struct node node = {parent, frame, .next_sibling = node_at(folder, parent)->first_child};
        g_array_append_val(folder->nodes, node);
        node_at(folder, parent)->first_child = id;
        g_hash_table_insert(folder->node_ids, pair_key(parent, frame), GUINT_TO_POINTER(id));
    }
    return id;
}

/* Marks the stacks that lead to any weight, and the locations that stand for an event's type. */
static void survey(const struct page *page, enum side side, bool *has_weight, bool *is_type)
{
    const struct profile *profile = page->profiles[side];
    for (guint i = 0; i < profile->tallies->len; i++) {
        const struct tally *tally = tally_at(profile, i);
        uint32_t leaf = stack_at(profile, tally->stack).location;
        has_weight[tally->stack] |= page_amount(page, side, tally).weight > 0;
        is_type[leaf] |= location_at(profile, leaf)->frames->kind == KIND_STUB &&
                         is_of_calls(context_at(profile, tally->context)->metric);
    }
    for (uint32_t stack = profile->stacks->len - 1; stack > 0; stack--)
        has_weight[stack_at(profile, stack).parent] |= has_weight[stack];
}

static uint32_t *frames_of(struct folder *folder, const struct location *location, bool is_type)
{
    uint32_t *frames = g_new(uint32_t, location->frame_count);
    for (uint32_t i = 0; i < location->frame_count; i++)
        frames[i] = page_frame_id(folder->frames, location, i, is_type);
    return frames;
}

/* Returns each stack's node. */
static uint32_t *fold_stacks(struct folder *folder, const struct page *page, enum side side)
{
    const struct profile *profile = page->profiles[side];
    bool *has_weight = g_new0(bool, profile->stacks->len);
    bool *is_type = g_new0(bool, profile->locations->len + 1);
    survey(page, side, has_weight, is_type);
    g_autoptr(GPtrArray) by_location = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(by_location, (int)profile->locations->len);

    uint32_t *nodes = g_new0(uint32_t, profile->stacks->len);
    for (uint32_t id = 1; id < profile->stacks->len; id++) {
        if (!has_weight[id])
            continue;
        struct stack stack = stack_at(profile, id);
        const struct location *location = location_at(profile, stack.location);
        if (!by_location->pdata[location->id])
            by_location->pdata[location->id] = frames_of(folder, location, is_type[location->id]);
        const uint32_t *frames = by_location->pdata[location->id];
        nodes[id] = nodes[stack.parent];
        for (uint32_t i = location->frame_count; i-- > 0;)
            nodes[id] = find_node(folder, nodes[id], frames[i]);
    }
    g_free(has_weight);
    g_free(is_type);
    return nodes;
}

/* The node after this one in preorder, or 0 at the end. */
static uint32_t next_node(const struct folder *folder, uint32_t id, uint32_t *depth)
{
    if (node_at(folder, id)->first_child) {
        ++*depth;
        return node_at(folder, id)->first_child;
    }
    for (; id && !node_at(folder, id)->next_sibling; --*depth)
        id = node_at(folder, id)->parent;
    return node_at(folder, id)->next_sibling;
}

static void add_nodes(json_object *table, const struct folder *folder)
{
    GString *depths = page_add_column(table, "depth"), *frames = page_add_column(table, "frame");
    for (uint32_t place = 0, id = 0, depth = 0; place < folder->nodes->len; place++) {
        node_at(folder, id)->place = place;
        column_append(depths, depth);
        column_append(frames, node_at(folder, id)->frame);
        id = next_node(folder, id, &depth);
    }
}

void page_add_tree(struct page *page)
{
    g_autoptr(GArray) nodes = g_array_new(false, false, sizeof(struct node));
    g_autoptr(GHashTable) node_ids = pair_table_new();
    struct folder folder = {page_frames_new(page), nodes, node_ids};
    g_array_append_vals(nodes, &(struct node){.frame = PAGE_ROOT_FRAME}, 1);
    for (enum side side = BEFORE; side < SIDES && page->profiles[side]; side++)
        page->node_of_stack[side] = fold_stacks(&folder, page, side);
    page_frames_free(folder.frames);

    add_nodes(page_add(page->data, "nodes", json_object_new_object()), &folder);
    for (enum side side = BEFORE; side < SIDES && page->profiles[side]; side++)
        for (uint32_t stack = 0; stack < page->profiles[side]->stacks->len; stack++)
            page->node_of_stack[side][stack] =
                node_at(&folder, page->node_of_stack[side][stack])->place;
}
