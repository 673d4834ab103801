/* The call tree, from the roots down, with the heaviest callee first. */
#include "report/text.h"

#include <stdlib.h>

/* Past this the indentation starts again, so that deep recursion does not make a wide report. */
enum { DEEPEST_INDENT = 100 };

struct pending {
    uint32_t call, depth;
    uint64_t total;
};

static int lightest_first(const void *left, const void *right)
{
    const struct pending *a = left, *b = right;
    if (a->total != b->total)
        return a->total < b->total ? -1 : 1;
    return (a->call < b->call) - (a->call > b->call);
}

static void push_callees(GArray *pending, const struct call_tree *tree, struct pending caller,
                         double least)
{
    size_t first = pending->len;
    for (uint32_t id = tree->calls[caller.call].first_child; id;
         id = tree->calls[id].next_sibling) {
        struct pending callee = {id, caller.depth + 1, tree->sides->total[id].weight};
        if (callee.total > 0 && (double)callee.total >= least)
            g_array_append_val(pending, callee);
    }
    if (pending->len > first)
        qsort(&g_array_index(pending, struct pending, first), pending->len - first,
              sizeof(struct pending), lightest_first);
}

static bool write_tree(const struct profile *profile, const struct report_options *options,
                       FILE *out, G_GNUC_UNUSED GError **error)
{
    struct call_tree *tree = call_tree_new(profile, NULL, options->kinds);
    double least = options->min_share * (double)profile->value.total.weight;
    print_heading(out, profile);
    fprintf(out, "%18s  %18s  Function\n", "Total", "Self");

    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(struct pending));
    push_callees(pending, tree, (struct pending){0}, least);
    while (pending->len > 0) {
        struct pending next = g_array_index(pending, struct pending, pending->len - 1);
        g_array_set_size(pending, pending->len - 1);
        const struct call *call = &tree->calls[next.call];
        uint32_t level = next.depth - 1;
        print_amount(out, profile, next.total);
        print_amount(out, profile, tree->sides->self[next.call].weight);
        if (level >= DEEPEST_INDENT)
            fprintf(out, "+%u ", level - level % DEEPEST_INDENT);
        fprintf(out, "%*s%s", (int)(level % DEEPEST_INDENT), "", call->name);
        print_tiers(out, profile, call->kinds);
        fputs(call->any_guessed ? " [guessed]\n" : "\n", out);
        push_callees(pending, tree, next, least);
    }
    call_tree_free(tree);
    return true;
}

const struct report_format tree_format = {
    .name = "tree", .ignores = "sort limit", .suffixes = ".tree", .write = write_tree};
