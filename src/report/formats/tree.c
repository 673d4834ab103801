/* The call tree, from the roots down, with the heaviest callee first. */
#include "report/fit.h"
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

static void print_call(FILE *out, const struct profile *profile, const struct call *call,
                       uint32_t level, size_t width)
{
    /* Half of what the numbers leave is kept for names. */
    uint32_t room = (uint32_t)room_left(width, (size_t)2 * AMOUNT_WIDTH);
    uint32_t deepest = room ? MIN(room / 2, DEEPEST_INDENT) : DEEPEST_INDENT;
    int used = level >= deepest ? fprintf(out, "+%u ", level - level % deepest) : 0;
    used += fprintf(out, "%*s", (int)(level % deepest), "");
    g_autoptr(GString) suffix = g_string_new("");
    append_tiers(suffix, profile, call->kinds);
    g_string_append(suffix, call->any_guessed ? " [guessed]" : "");
    print_fitted(out, call->name, suffix->str, room_left(room, (size_t)used));
    fputc('\n', out);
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
        print_amount(out, profile, next.total);
        print_amount(out, profile, tree->sides->self[next.call].weight);
        print_call(out, profile, &tree->calls[next.call], next.depth - 1, options->width);
        push_callees(pending, tree, next, least);
    }
    call_tree_free(tree);
    return true;
}

const struct report_format tree_format = {
    .name = "tree", .ignores = "sort limit", .suffixes = ".tree", .write = write_tree};
