#include "report/fit.h"
#include "report/text.h"

#include <math.h>
#include <string.h>

struct changed_row {
    const struct row *row;
    struct change self, total;
};

static double weight_of(struct change change)
{
    return change.is_noise ? 0 : fabs(change.delta);
}

/* Real changes come first, and the largest first among them. */
static int compare_changes(const void *left, const void *right, void *options)
{
    const struct changed_row *a = left, *b = right;
    bool by_total = ((const struct report_options *)options)->by_total;
    const struct changed_row *rows[] = {a, b};
    double keys[2][3];
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        keys[i][0] = weight_of(by_total ? rows[i]->total : rows[i]->self);
        keys[i][1] = weight_of(by_total ? rows[i]->self : rows[i]->total);
        keys[i][2] = fabs(rows[i]->self.delta);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(keys[0]); i++)
        if (keys[0][i] != keys[1][i])
            return keys[0][i] > keys[1][i] ? -1 : 1;
    return strcmp(a->row->name, b->row->name);
}

static void print_side(FILE *out, const struct diff *diff, const struct profile *profile,
                       uint64_t weight)
{
    if (diff->normalize)
        fprintf(out, "%9.2f%% ", percent(weight, profile->value.total.weight));
    else
        fprintf(out, "%10s ",
                spell_quantity((char[QUANTITY_SIZE]){0}, weight, profile->value.unit));
}

static void print_change(FILE *out, const struct diff *diff, const struct amount sides[SIDES],
                         struct change change)
{
    print_side(out, diff, diff->before, sides[BEFORE].weight);
    print_side(out, diff, diff->after, sides[AFTER].weight);
    uint64_t size = (uint64_t)fmin(round(fabs(change.delta)), (double)INT64_MAX);
    char text[QUANTITY_SIZE + 1] = {size == 0 ? ' ' : change.delta < 0 ? '-' : '+'};
    if (diff->normalize)
        snprintf(text + 1, QUANTITY_SIZE, "%.2f%%", percent(size, diff->after->value.total.weight));
    else
        spell_quantity(text + 1, size, diff->after->value.unit);
    fprintf(out, "%11s %-7s ", text, change.is_noise && size ? "(noise)" : "");
}

void print_diff_table(FILE *out, const struct diff *diff, const struct report_options *options)
{
    g_autoptr(GPtrArray) rows = table_new(diff->before, diff->after, options->by, options->kinds);
    g_autoptr(GArray) changes = g_array_new(false, false, sizeof(struct changed_row));
    for (size_t i = 0; i < rows->len; i++) {
        const struct row *row = rows->pdata[i];
        struct changed_row changed = {row, diff_change(diff, row->self[BEFORE], row->self[AFTER]),
                                      diff_change(diff, row->total[BEFORE], row->total[AFTER])};
        g_array_append_val(changes, changed);
    }
    g_array_sort_with_data(changes, compare_changes, (void *)options);

    fputs("Before: ", out);
    print_totals(out, diff->before);
    fputs("\nAfter:  ", out);
    print_totals(out, diff->after);
    const char *columns = "    Before      After      Change         ";
    fprintf(out, "\n\n%-42s%s\n%s%sName\n", "    Self", "    Total", columns, columns);
    size_t shown = options->limit ? MIN(options->limit, changes->len) : changes->len;
    for (size_t i = 0; i < shown; i++) {
        const struct changed_row *changed = &g_array_index(changes, struct changed_row, i);
        print_change(out, diff, changed->row->self, changed->self);
        print_change(out, diff, changed->row->total, changed->total);
        print_row_name(out, diff->after, changed->row,
                       room_left(options->width, 2 * strlen(columns)));
    }
    print_rows_left(out, changes->len - shown);
}
