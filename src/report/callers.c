/* Who calls one function, and what it calls. */
#include "profile/function_names.h"
#include "report/fit.h"
#include "report/text.h"

enum direction { CALLER, CALLEE, DIRECTIONS };

struct neighbour {
    const char *name;
    uint64_t weight;
    uint32_t open_calls; /* on the path to the call being visited, so that a stack counts once */
};

struct neighbours {
    const struct call_tree *tree;
    const char *function;
    GHashTable *by_name[DIRECTIONS];
    struct neighbour own;
    uint64_t self;
};

static void pass(struct neighbour *neighbour, uint64_t weight, bool is_entering)
{
    if (!is_entering)
        neighbour->open_calls--;
    else if (neighbour->open_calls++ == 0)
        neighbour->weight += weight;
}

static struct neighbour *neighbour_named(GHashTable *by_name, const char *name)
{
    struct neighbour *neighbour = g_hash_table_lookup(by_name, name);
    if (!neighbour) {
        neighbour = g_new0(struct neighbour, 1);
        neighbour->name = name;
        g_hash_table_insert(by_name, (char *)name, neighbour);
    }
    return neighbour;
}

static void visit(struct neighbours *all, uint32_t id, bool is_entering)
{
    const struct call *call = &all->tree->calls[id];
    const char *caller = call->parent ? all->tree->calls[call->parent].name : "[root]";
    uint64_t weight = all->tree->sides->total[id].weight;
    if (weight && call->name == all->function) {
        pass(&all->own, weight, is_entering);
        pass(neighbour_named(all->by_name[CALLER], caller), weight, is_entering);
        all->self += is_entering ? all->tree->sides->self[id].weight : 0;
    }
    if (weight && caller == all->function)
        pass(neighbour_named(all->by_name[CALLEE], call->name), weight, is_entering);
}

static void visit_all(struct neighbours *all)
{
    const struct call *calls = all->tree->calls;
    for (uint32_t id = calls[0].first_child; id;) {
        visit(all, id, true);
        uint32_t next = calls[id].first_child;
        for (; !next && id; id = calls[id].parent) {
            visit(all, id, false);
            next = calls[id].next_sibling;
        }
        id = next;
    }
}

static int heaviest_first(const void *left, const void *right)
{
    const struct neighbour *a = left, *b = right;
    return a->weight != b->weight ? (a->weight > b->weight ? -1 : 1) : strcmp(a->name, b->name);
}

static void print_neighbour(FILE *out, const struct profile *profile,
                            const struct report_options *options, const struct neighbour *neighbour)
{
    print_amount(out, profile, neighbour->weight);
    print_fitted(out, neighbour->name, "", room_left(options->width, AMOUNT_WIDTH));
    fputc('\n', out);
}

static void print_neighbours(FILE *out, const struct profile *profile,
                             const struct report_options *options, GHashTable *by_name)
{
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_values(by_name), heaviest_first);
    size_t count = g_hash_table_size(by_name);
    size_t shown = options->limit ? MIN(options->limit, count) : count;
    const GList *next = sorted;
    for (size_t i = 0; i < shown; i++, next = next->next)
        print_neighbour(out, profile, options, next->data);
    print_rows_left(out, count - shown);
}

bool print_callers(FILE *out, const struct profile *profile, const struct report_options *options,
                   GError **error)
{
    g_autoptr(GPtrArray) rows = table_new(profile, NULL, BY_SYMBOL, false);
    const char *function = find_function_name(rows, options->callers_of, error);
    if (!function)
        return false;
    struct call_tree *tree = call_tree_new(profile, NULL, false);
    g_autoptr(GHashTable) callers = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) callees = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct neighbours all = {tree, function, {callers, callees}, {.name = function}, 0};
    visit_all(&all);
    if (all.self) {
        const char *self = "[self]";
        neighbour_named(callees, self)->weight = all.self;
    }

    print_heading(out, profile);
    fprintf(out, "%18s  Function\n", "Total");
    print_neighbour(out, profile, options, &all.own);
    fprintf(out, "\n%18s  Callers\n", "Total");
    print_neighbours(out, profile, options, callers);
    fprintf(out, "\n%18s  Callees\n", "Total");
    print_neighbours(out, profile, options, callees);
    call_tree_free(tree);
    return true;
}
