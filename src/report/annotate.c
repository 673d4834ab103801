#include "report/annotate.h"

#include "profile/function_names.h"
#include "report/text.h"

#include <string.h>

void print_self_and_total(const struct annotation *annotation, uint64_t self, uint64_t total)
{
    uint64_t weights[] = {self, total};
    for (size_t i = 0; i < G_N_ELEMENTS(weights); i++) {
        if (weights[i])
            print_amount(annotation->out, annotation->profile, weights[i]);
        else
            fprintf(annotation->out, "%*s", AMOUNT_WIDTH, "");
    }
}

void print_columns(const struct annotation *annotation, const char *rest)
{
    fprintf(annotation->out, "%18s  %18s  %s\n", "Self", "Total", rest);
}

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int compare_files(const struct row *a, const struct row *b)
{
    return strcmp(a->frame->file, b->frame->file);
}

static int compare_lines(const void *left, const void *right)
{
    const struct row *a = *(struct row *const *)left, *b = *(struct row *const *)right;
    int order = compare_files(a, b);
    return order ? order : compare_numbers(a->frame->line, b->frame->line);
}

/* Modules, or the overloads of a method. */
static int compare_owners(const struct row *a, const struct row *b)
{
    const struct mapping *in_a = a->location->mapping, *in_b = b->location->mapping;
    if (in_a || in_b)
        return compare_numbers(in_a ? in_a->id + 1 : 0, in_b ? in_b->id + 1 : 0);
    return strcmp(a->frame->function->signature, b->frame->function->signature);
}

static int compare_places(const void *left, const void *right)
{
    const struct row *a = *(struct row *const *)left, *b = *(struct row *const *)right;
    int order = compare_owners(a, b);
    order = order ? order : compare_numbers(a->location->address, b->location->address);
    return order ? order
                 : compare_numbers((uint32_t)a->location->position + 1,
                                   (uint32_t)b->location->position + 1);
}

static void annotate_bytecodes(const struct annotation *annotation, struct row *const *rows,
                               size_t count)
{
    fprintf(annotation->out, "\n%s%s\n", rows[0]->frame->function->plain_name,
            rows[0]->frame->function->signature);
    print_columns(annotation, "Bytecode index");
    for (size_t i = 0; i < count; i++) {
        print_self_and_total(annotation, rows[i]->self->weight, rows[i]->total->weight);
        if (rows[i]->location->position < 0)
            fputs("  none", annotation->out);
        else
            fprintf(annotation->out, "%6d", rows[i]->location->position);
        if (rows[i]->frame->line)
            fprintf(annotation->out, "  line %u", rows[i]->frame->line);
        print_tiers(annotation->out, annotation->profile, rows[i]->kinds);
        fputc('\n', annotation->out);
    }
}

static void annotate_places(const struct annotation *annotation, struct row *const *rows,
                            size_t count)
{
    if (rows[0]->location->mapping || rows[0]->location->address)
        annotate_instructions(annotation, rows, count);
    else if (*rows[0]->frame->function->holder)
        annotate_bytecodes(annotation, rows, count);
}

static bool is_about(const struct row *row, enum grouping by, const char *name)
{
    if (by == BY_LINE)
        return row->frame->line && row->frame->function->name == name;
    for (size_t i = 0; i < row->location->frame_count; i++)
        if (row->location->frames[i].function->name == name)
            return true;
    return false;
}

static void annotate_by(const struct annotation *annotation, enum grouping by)
{
    g_autoptr(GPtrArray) all = table_new(annotation->profile, NULL, by, false);
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    for (size_t i = 0; i < all->len; i++)
        if (is_about(all->pdata[i], by, annotation->function))
            g_ptr_array_add(own, all->pdata[i]);
    g_ptr_array_sort(own, by == BY_LINE ? compare_lines : compare_places);

    struct row *const *rows = (struct row *const *)own->pdata;
    for (size_t first = 0, past = 0; first < own->len; first = past) {
        while (past < own->len &&
               (by == BY_LINE ? compare_files : compare_owners)(rows[first], rows[past]) == 0)
            past++;
        (by == BY_LINE ? annotate_lines : annotate_places)(annotation, rows + first, past - first);
    }
    if (by == BY_LINE && own->len == 0)
        fputs("\nIt has no line numbers: build with -g, or install the debug symbols.\n",
              annotation->out);
}

bool annotate(struct annotation annotation, GError **error)
{
    g_autoptr(GPtrArray) rows = table_new(annotation.profile, NULL, BY_SYMBOL, false);
    annotation.function = find_function_name(rows, annotation.function, error);
    if (!annotation.function)
        return false;

    print_heading(annotation.out, annotation.profile);
    print_columns(&annotation, "Function");
    for (size_t i = 0; i < rows->len; i++) {
        const struct row *row = rows->pdata[i];
        if (row->frame->function->name != annotation.function)
            continue;
        print_self_and_total(&annotation, row->self->weight, row->total->weight);
        print_row_name(annotation.out, annotation.profile, row, 0);
    }
    annotate_by(&annotation, BY_LINE);
    annotate_by(&annotation, BY_LOCATION);
    return true;
}
