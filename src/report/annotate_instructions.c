#include "profile/symbols/origin.h"
#include "report/annotate.h"
#include "report/disassemble.h"

#include <inttypes.h>
#include <string.h>

enum { CONTEXT_INSTRUCTIONS = 4, SHORT_FUNCTION = 120, TEXT_WIDTH = 44 };

struct listing {
    const struct annotation *annotation;
    struct binary *binary;
    struct row *const *rows; /* those not yet printed */
    size_t count;
};

/* The instruction, and the name of any other function that it calls or jumps to. */
static char *spell_instruction(const struct listing *listing, const struct instruction *instruction,
                               struct extent function)
{
    uint64_t target = instruction->target;
    bool leaves = target && (target < function.start || target >= function.end);
    g_autofree char *name = leaves ? binary_function(listing->binary, target, &function) : NULL;
    return g_strdup_printf("%s%s%s%s", instruction->text, name ? " <" : "",
                           name ? intern_text(listing->annotation->profile->builder, name) : "",
                           name ? ">" : "");
}

/* Prints one line, with the weight of all rows before `end`. */
static void print_instruction(struct listing *listing, uint64_t address, uint64_t end,
                              const char *text)
{
    FILE *out = listing->annotation->out;
    const struct source_frame *frame = NULL;
    uint64_t self = 0, total = 0;
    for (; listing->count && listing->rows[0]->location->address <= end - 1; listing->count--) {
        const struct row *row = *listing->rows++;
        self += row->self->weight;
        total += row->total->weight;
        frame = row->location->frames;
    }
    print_self_and_total(listing->annotation, self, total);
    fprintf(out, "%8" PRIx64 "  %s", address, text);
    if (frame && frame->line) {
        const char *slash = strrchr(frame->file, '/');
        fprintf(out, "%*s  %s:%u", MAX(TEXT_WIDTH - (int)strlen(text), 0), "",
                slash ? slash + 1 : frame->file, frame->line);
    }
    fputc('\n', out);
}

static bool has_row_before(const struct listing *listing, const struct instruction *instruction)
{
    return listing->count && listing->rows[0]->location->address < instruction->end;
}

/* Prints the rows before `end`, each at its own address and with no instruction. */
static void print_addresses(struct listing *listing, uint64_t end)
{
    while (listing->count && listing->rows[0]->location->address < end) {
        uint64_t address = listing->rows[0]->location->address;
        print_instruction(listing, address, address + 1, "");
    }
}

/* Lists the function that holds the next row. Returns false if there is no code for it. */
static bool list_function(struct listing *listing)
{
    const struct location *first = listing->rows[0]->location;
    struct extent function;
    g_free(binary_function(listing->binary, first->address, &function));
    size_t size = 0;
    const uint8_t *code = binary_bytes(listing->binary, function.start, &size);
    /* With no start to decode from, an address may be in the middle of an instruction. */
    if (!code || function.end - function.start < 2)
        return false;
    g_autoptr(GArray) instructions = disassemble(
        listing->binary->machine, code, MIN(size, function.end - function.start), function.start);
    const struct instruction *all = (const struct instruction *)instructions->data;
    size_t count = instructions->len;

    const char *holder = first->frames[first->frame_count - 1].function->name;
    if (holder != listing->annotation->function)
        fprintf(listing->annotation->out, "%*sinlined in %s:\n", 42, "", holder);
    size_t rows_before = listing->count;
    size_t shown_until = listing->annotation->shows_all || count <= SHORT_FUNCTION ? count : 0;
    for (size_t i = 0; i < count; i++) {
        if (has_row_before(listing, &all[i]))
            shown_until = MAX(shown_until, i + 1 + CONTEXT_INSTRUCTIONS);
        if (has_row_before(listing, &all[MIN(i + CONTEXT_INSTRUCTIONS, count - 1)]))
            shown_until = MAX(shown_until, i + 1);
        if (i == shown_until)
            fprintf(listing->annotation->out, "%*s\n", 48, "...");
        if (i >= shown_until)
            continue;
        g_autofree char *text = spell_instruction(listing, &all[i], function);
        print_instruction(listing, all[i].address, all[i].is_data ? all[i].address + 1 : all[i].end,
                          g_strchomp(text));
        print_addresses(listing, all[i].end);
    }
    return listing->count < rows_before;
}

void annotate_instructions(const struct annotation *annotation, struct row *const *rows,
                           size_t count)
{
    const struct mapping *mapping = rows[0]->location->mapping;
    const char *problem = "is not in the capture";
    struct listing listing = {.annotation = annotation, .rows = rows, .count = count};
    listing.binary = mapping ? binary_open(&origin_of(mapping)->file, &problem) : NULL;
    bool can_decode = listing.binary && can_disassemble(listing.binary->machine);

    fprintf(annotation->out, "\n%s", mapping ? mapping->path : "Generated code");
    if (!can_decode)
        fprintf(annotation->out, " %s, so there are addresses only",
                listing.binary ? "is for another CPU" : problem);
    fputc('\n', annotation->out);
    print_columns(annotation, " Address  Instruction");
    while (listing.count > 0) {
        uint64_t address = listing.rows[0]->location->address;
        if (!can_decode || !list_function(&listing))
            print_instruction(&listing, address, address + 1, "");
    }
    g_clear_pointer(&listing.binary, binary_close);
}
