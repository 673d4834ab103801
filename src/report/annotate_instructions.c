#include "profile/symbols/origin.h"
#include "report/annotate.h"

#include <capstone.h>
#include <elf.h>
#include <inttypes.h>
#include <string.h>

enum { CONTEXT_INSTRUCTIONS = 4, SHORT_FUNCTION = 120, TEXT_WIDTH = 44 };

struct listing {
    const struct annotation *annotation;
    struct binary *binary;
    csh disassembler;
    struct row *const *rows; /* those not yet printed */
    size_t count;
};

static bool open_disassembler(struct listing *listing)
{
    bool is_x86 = listing->binary->machine == EM_X86_64;
    if ((!is_x86 && listing->binary->machine != EM_AARCH64) ||
        cs_open(is_x86 ? CS_ARCH_X86 : CS_ARCH_ARM64, is_x86 ? CS_MODE_64 : CS_MODE_ARM,
                &listing->disassembler) != CS_ERR_OK)
        return false;
    if (is_x86)
        cs_option(listing->disassembler, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
    cs_option(listing->disassembler, CS_OPT_SKIPDATA, CS_OPT_ON);
    return true;
}

/* The instruction, and the name of any other function that it calls or jumps to. */
static char *spell_instruction(const struct listing *listing, const cs_insn *instruction,
                               struct extent function)
{
    const char *operand = instruction->op_str + (instruction->op_str[0] == '#');
    char *end;
    uint64_t target = g_ascii_strtoull(operand, &end, 0);
    bool leaves = end > operand && !*end && strchr("bcj", instruction->mnemonic[0]) &&
                  (target < function.start || target >= function.end);
    g_autofree char *name = leaves ? binary_function(listing->binary, target, &function) : NULL;
    return g_strdup_printf(
        "%-7s %s%s%s%s", instruction->mnemonic, instruction->op_str, name ? " <" : "",
        name ? intern_text(listing->annotation->profile->builder, name) : "", name ? ">" : "");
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

static bool has_row_before(const struct listing *listing, const cs_insn *instruction)
{
    return listing->count &&
           listing->rows[0]->location->address < instruction->address + instruction->size;
}

/* Lists the function that holds the next row. Returns false if there is no code for it. */
static bool list_function(struct listing *listing)
{
    const struct location *first = listing->rows[0]->location;
    struct extent function;
    g_free(binary_function(listing->binary, first->address, &function));
    size_t size = 0;
    const uint8_t *code = binary_bytes(listing->binary, function.start, &size);
    cs_insn *all;
    /* With no start to decode from, an address may be in the middle of an instruction. */
    size_t count =
        !code || function.end - function.start < 2
            ? 0
            : cs_disasm(listing->disassembler, code, MIN(size, function.end - function.start),
                        function.start, 0, &all);
    if (count == 0)
        return false;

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
        print_instruction(listing, all[i].address, all[i].address + all[i].size, g_strchomp(text));
    }
    cs_free(all, count);
    return listing->count < rows_before;
}

void annotate_instructions(const struct annotation *annotation, struct row *const *rows,
                           size_t count)
{
    const struct mapping *mapping = rows[0]->location->mapping;
    const char *problem = "is not in the capture";
    struct listing listing = {.annotation = annotation, .rows = rows, .count = count};
    listing.binary = mapping ? binary_open(&origin_of(mapping)->file, &problem) : NULL;
    bool can_decode = listing.binary && open_disassembler(&listing);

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
    if (can_decode)
        cs_close(&listing.disassembler);
    g_clear_pointer(&listing.binary, binary_close);
}
