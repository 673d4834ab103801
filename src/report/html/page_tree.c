/* The call tree, as the page's tables of modules, functions, frames and nodes. */
#include "report/html/page_data.h"

/* In the order of KINDS in page/palette.js. */
enum page_kind {
    PAGE_NATIVE,
    PAGE_NATIVE_INLINED,
    PAGE_VM,
    PAGE_INTERPRETED,
    PAGE_C1,
    PAGE_C2,
    PAGE_BASELINE,
    PAGE_OTHER_JIT,
    PAGE_INLINED,
    PAGE_PYTHON,
    PAGE_MARKER,
    PAGE_KINDS
};

/* What the call tree does not keep about a call. */
struct origin {
    const struct mapping *mapping;
    enum page_kind kind;
};

struct known_function {
    uint32_t id;
    uint32_t frames[PAGE_KINDS]; /* each frame's id plus 1, or 0 */
};

struct tables {
    GHashTable *modules;   /* name to id */
    GHashTable *functions; /* name to struct known_function */
    uint32_t frame_count;
    json_object *module_names, *function_names;
    GString *function_module, *frame_function, *frame_kind;
};

static enum page_kind kind_of(const struct location *location, const struct source_frame *frame)
{
    if (is_python(frame->function))
        return PAGE_PYTHON;
    switch (frame->kind) {
    case KIND_NATIVE:
        return PAGE_NATIVE;
    case KIND_VM:
    case KIND_STUB:
        return PAGE_VM;
    case KIND_INTERPRETED:
        return PAGE_INTERPRETED;
    case KIND_C1:
        return PAGE_C1;
    case KIND_C2:
        return *frame->function->holder ? PAGE_C2 : PAGE_OTHER_JIT;
    case KIND_BASELINE:
        return PAGE_BASELINE;
    case KIND_OPTIMIZED:
        return PAGE_OTHER_JIT;
    case KIND_INLINED:
        if (location->frames[location->frame_count - 1].kind == KIND_VM)
            return PAGE_VM;
        return location->mapping ? PAGE_NATIVE_INLINED : PAGE_INLINED;
    default:
        return PAGE_MARKER;
    }
}

static void find_origins(struct origin *origins, const struct call_tree *tree, enum side side,
                         const struct profile *profile)
{
    for (uint32_t stack = 1; stack < profile->stacks->len; stack++) {
        const struct location *location = location_at(profile, stack_at(profile, stack).location);
        uint32_t call = tree->sides[side].call_of_stack[stack];
        for (uint32_t i = 0; i < location->frame_count && call; i++) {
            const struct source_frame *frame = &location->frames[i];
            origins[call] = (struct origin){location->mapping, kind_of(location, frame)};
            call = tree->calls[call].parent;
        }
    }
}

static uint32_t module_id(struct tables *tables, const char *name)
{
    void *id;
    if (!g_hash_table_lookup_extended(tables->modules, name, NULL, &id)) {
        id = GUINT_TO_POINTER(g_hash_table_size(tables->modules));
        g_hash_table_insert(tables->modules, (char *)name, id);
        json_object_array_add(tables->module_names, json_object_new_string(name));
    }
    return GPOINTER_TO_UINT(id);
}

static struct known_function *add_function(struct tables *tables, const char *name,
                                           const struct mapping *mapping)
{
    struct known_function *function = g_new0(struct known_function, 1);
    function->id = (uint32_t)json_object_array_length(tables->function_names);
    json_object_array_add(tables->function_names, json_object_new_string(name));
    column_append(tables->function_module, module_id(tables, mapping ? mapping->name : ""));
    return function;
}

static uint32_t frame_id(struct tables *tables, struct known_function *function,
                         enum page_kind kind)
{
    if (!function->frames[kind]) {
        function->frames[kind] = ++tables->frame_count;
        column_append(tables->frame_function, function->id);
        column_append(tables->frame_kind, kind);
    }
    return function->frames[kind] - 1;
}

static uint32_t frame_of_call(struct tables *tables, const struct call *call, struct origin origin)
{
    struct known_function *function = g_hash_table_lookup(tables->functions, call->name);
    if (!function) {
        function = add_function(tables, call->name, origin.mapping);
        g_hash_table_insert(tables->functions, (char *)call->name, function);
    }
    return frame_id(tables, function, origin.kind);
}

/* The page of one profile offers all its metrics, and that of a diff only the chosen value. */
static bool *find_weighty_calls(const struct call_tree *tree,
                                const struct profile *const profiles[SIDES])
{
    bool *has_weight = g_new0(bool, tree->count);
    for (enum side side = BEFORE; side < SIDES && profiles[side]; side++) {
        for (guint i = 0; i < profiles[side]->tallies->len; i++) {
            const struct tally *tally = tally_at(profiles[side], i);
            struct amount amount = tally_value(profiles[side], tally);
            has_weight[tree->sides[side].call_of_stack[tally->stack]] |=
                amount.weight || (!profiles[AFTER] && tally->amount.weight);
        }
    }
    for (uint32_t call = tree->count - 1; call > 0; call--)
        has_weight[tree->calls[call].parent] |= has_weight[call];
    return has_weight;
}

/* The call after this one in preorder, or 0 at the end. */
static uint32_t next_call(const struct call_tree *tree, uint32_t call, uint32_t *depth)
{
    if (tree->calls[call].first_child) {
        ++*depth;
        return tree->calls[call].first_child;
    }
    for (; call && !tree->calls[call].next_sibling; --*depth)
        call = tree->calls[call].parent;
    return call ? tree->calls[call].next_sibling : 0;
}

static uint32_t *add_nodes(json_object *nodes, struct tables *tables, const struct call_tree *tree,
                           const struct origin *origins, const bool *has_weight)
{
    GString *depths = page_add_column(nodes, "depth"), *frames = page_add_column(nodes, "frame");
    /* The root is kept out of the table of names, where a real function could meet it. */
    struct known_function *root = add_function(tables, tree->calls[0].name, NULL);
    column_append(depths, 0);
    column_append(frames, frame_id(tables, root, PAGE_MARKER));
    g_free(root);

    uint32_t *node_of_call = g_new0(uint32_t, tree->count);
    uint32_t count = 1, depth = 0;
    for (uint32_t call = 0; (call = next_call(tree, call, &depth));) {
        if (!has_weight[call])
            continue;
        node_of_call[call] = count++;
        column_append(depths, depth);
        column_append(frames, frame_of_call(tables, &tree->calls[call], origins[call]));
    }
    return node_of_call;
}

uint32_t *page_add_tree(json_object *data, const struct call_tree *tree,
                        const struct profile *const profiles[SIDES])
{
    struct origin *origins = g_new0(struct origin, tree->count);
    for (enum side side = BEFORE; side < SIDES && profiles[side]; side++)
        find_origins(origins, tree, side, profiles[side]);

    g_autoptr(GHashTable) modules = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    json_object *functions = page_add(data, "functions", json_object_new_object());
    json_object *frames = page_add(data, "frames", json_object_new_object());
    struct tables tables = {.modules = modules, .functions = known};
    tables.module_names = page_add(data, "modules", json_object_new_array());
    tables.function_names = page_add(functions, "name", json_object_new_array());
    tables.function_module = page_add_column(functions, "module");
    tables.frame_function = page_add_column(frames, "function");
    tables.frame_kind = page_add_column(frames, "kind");
    json_object *nodes = page_add(data, "nodes", json_object_new_object());
    bool *has_weight = find_weighty_calls(tree, profiles);
    uint32_t *node_of_call = add_nodes(nodes, &tables, tree, origins, has_weight);
    g_free(has_weight);
    g_free(origins);
    return node_of_call;
}
