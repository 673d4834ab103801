/* One line for each stack: its frames from the root, with ";" between them, then its weight. */
#include "report/report.h"

#include <inttypes.h>
#include <string.h>

struct writer {
    FILE *out;
    const struct call_tree *tree;
    bool kinds;
    uint64_t *off_cpu; /* the part of each call's self, in a profile of wall time */
};

static void append_frame(GString *path, const struct call *call, bool kinds)
{
    static const char *const suffixes[KIND_COUNT] = {
        [KIND_INTERPRETED] = "_[0]", [KIND_C1] = "_[1]",        [KIND_C2] = "_[j]",
        [KIND_BASELINE] = "_[1]",    [KIND_OPTIMIZED] = "_[j]", [KIND_INLINED] = "_[i]"};
    if (call->parent)
        g_string_append_c(path, ';');
    size_t start = path->len;
    g_string_append(path, call->name);
    g_strdelimit(path->str + start, ";", ':');
    if (kinds && call->guessed)
        g_string_append(path, "_[?]");
    if (kinds && call->is_kernel)
        g_string_append(path, "_[k]");
    if (kinds && suffixes[call->kind])
        g_string_append(path, suffixes[call->kind]);
}

static void write_lines(const struct writer *writer, const char *path, uint32_t call)
{
    const struct call_weights *sides = writer->tree->sides;
    uint64_t self = sides[BEFORE].self[call].weight;
    uint64_t off_cpu = writer->off_cpu ? writer->off_cpu[call] : 0;
    if (sides[AFTER].self) {
        if (self || sides[AFTER].self[call].weight)
            fprintf(writer->out, "%s %" PRIu64 " %" PRIu64 "\n", path, self,
                    sides[AFTER].self[call].weight);
        return;
    }
    if (self > off_cpu)
        fprintf(writer->out, "%s %" PRIu64 "\n", path, self - off_cpu);
    if (off_cpu)
        fprintf(writer->out, "%s;[off-cpu] %" PRIu64 "\n", path, off_cpu);
}

static void write_calls(const struct writer *writer)
{
    const struct call *calls = writer->tree->calls;
    g_autoptr(GString) path = g_string_new("");
    size_t *path_lengths = g_new0(size_t, writer->tree->count + 1);
    for (uint32_t id = calls[0].first_child; id && !ferror(writer->out);) {
        g_string_truncate(path, path_lengths[calls[id].parent]);
        append_frame(path, &calls[id], writer->kinds);
        path_lengths[id] = path->len;
        write_lines(writer, path->str, id);

        uint32_t next = calls[id].first_child;
        for (; !next && id; id = calls[id].parent)
            next = calls[id].next_sibling;
        id = next;
    }
    g_free(path_lengths);
}

static uint64_t *off_cpu_by_call(const struct profile *profile, const struct call_tree *tree)
{
    uint64_t *off_cpu = g_new0(uint64_t, tree->count);
    for (size_t i = 0; i < profile->tallies->len; i++) {
        const struct tally *tally = tally_at(profile, i);
        if (is_off_cpu(context_at(profile, tally->context)->metric))
            off_cpu[tree->sides->call_of_stack[tally->stack]] += tally->amount.weight;
    }
    return off_cpu;
}

static bool write_collapsed(const struct profile *profile, const struct report_options *options,
                            FILE *out, G_GNUC_UNUSED GError **error)
{
    struct call_tree *tree = call_tree_new(profile, NULL, options->kinds);
    uint64_t *off_cpu =
        strcmp(profile->value.name, "wall") == 0 ? off_cpu_by_call(profile, tree) : NULL;
    write_calls(&(struct writer){out, tree, options->kinds, off_cpu});
    g_free(off_cpu);
    call_tree_free(tree);
    return true;
}

/* Two weights on each line, as flamegraph.pl takes them. */
static bool write_collapsed_diff(const struct diff *diff, const struct report_options *options,
                                 FILE *out, G_GNUC_UNUSED GError **error)
{
    struct call_tree *tree = call_tree_new(diff->before, diff->after, options->kinds);
    uint64_t before = diff->before->value.total.weight, after = diff->after->value.total.weight;
    for (size_t i = 0; diff->normalize && before && i < tree->count; i++) {
        uint64_t *weight = &tree->sides[BEFORE].self[i].weight;
        *weight = (uint64_t)((unsigned __int128)*weight * after / before);
    }
    write_calls(&(struct writer){out, tree, options->kinds, NULL});
    call_tree_free(tree);
    return true;
}

const struct report_format collapsed_format = {.name = "collapsed",
                                               .ignores = "sort limit min",
                                               .suffixes = ".collapsed .folded",
                                               .write = write_collapsed,
                                               .write_diff = write_collapsed_diff};
