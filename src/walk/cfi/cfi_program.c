/* Runs call frame instructions up to a pc: DWARF 5, section 6.4.2. */
#include "walk/cfi/cfi_scanner.h"

#include <string.h>

enum {
    CFA_NOP,
    CFA_SET_LOC,
    CFA_ADVANCE_LOC1,
    CFA_ADVANCE_LOC2,
    CFA_ADVANCE_LOC4,
    CFA_OFFSET_EXTENDED,
    CFA_RESTORE_EXTENDED,
    CFA_UNDEFINED,
    CFA_SAME_VALUE,
    CFA_REGISTER,
    CFA_REMEMBER_STATE,
    CFA_RESTORE_STATE,
    CFA_DEF_CFA,
    CFA_DEF_CFA_REGISTER,
    CFA_DEF_CFA_OFFSET,
    CFA_DEF_CFA_EXPRESSION,
    CFA_EXPRESSION,
    CFA_OFFSET_EXTENDED_SF,
    CFA_DEF_CFA_SF,
    CFA_DEF_CFA_OFFSET_SF,
    CFA_VAL_OFFSET,
    CFA_VAL_OFFSET_SF,
    CFA_VAL_EXPRESSION,
    CFA_NEGATE_RA_STATE_WITH_PC = 0x2c,
    CFA_NEGATE_RA_STATE,
    CFA_GNU_ARGS_SIZE,
    CFA_GNU_NEGATIVE_OFFSET_EXTENDED,
    /* These three keep an operand in their low six bits. */
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0
};

struct program {
    struct cfi_scanner scanner;
    const struct cfi_tables *tables;
    const struct cfi_entry *entry;
    const struct cfi_row *initial;
    uint64_t location, reached; /* the second is the highest location not past the pc */
};

static void set_rule(struct cfi_row *row, uint64_t column, unsigned kind, uint64_t operand)
{
    if (column < CPU_COLUMN_COUNT) {
        row->kind[column] = (uint8_t)kind;
        row->operand[column] = (int64_t)operand;
    }
}

static void restore(const struct program *program, struct cfi_row *row, uint64_t column)
{
    if (column < CPU_COLUMN_COUNT)
        set_rule(row, column, program->initial->kind[column],
                 (uint64_t)program->initial->operand[column]);
}

static uint64_t read_offset(struct program *program, bool is_signed)
{
    uint64_t offset = is_signed ? scanner_sleb(&program->scanner) : scanner_uleb(&program->scanner);
    return offset * (uint64_t)program->entry->data_factor;
}

static uint64_t read_expression(struct cfi_scanner *scanner)
{
    uint64_t address = scanner->at;
    scanner_skip(scanner, scanner_uleb(scanner));
    return address;
}

static void advance(struct program *program, uint64_t delta)
{
    program->location += delta * program->entry->code_factor;
}

static void define_register(struct program *program, unsigned opcode, struct cfi_row *row)
{
    struct cfi_scanner *scanner = &program->scanner;
    uint64_t column = scanner_uleb(scanner);
    switch (opcode) {
    case CFA_OFFSET_EXTENDED:
    case CFA_OFFSET_EXTENDED_SF:
        set_rule(row, column, CFI_AT_OFFSET, read_offset(program, opcode != CFA_OFFSET_EXTENDED));
        break;
    case CFA_GNU_NEGATIVE_OFFSET_EXTENDED:
        set_rule(row, column, CFI_AT_OFFSET, -read_offset(program, false));
        break;
    case CFA_VAL_OFFSET:
    case CFA_VAL_OFFSET_SF:
        set_rule(row, column, CFI_IS_OFFSET, read_offset(program, opcode != CFA_VAL_OFFSET));
        break;
    case CFA_RESTORE_EXTENDED:
        restore(program, row, column);
        break;
    case CFA_UNDEFINED:
    case CFA_SAME_VALUE:
        set_rule(row, column, opcode == CFA_UNDEFINED ? CFI_UNDEFINED : CFI_SAME_VALUE, 0);
        break;
    case CFA_REGISTER:
        set_rule(row, column, CFI_IN_REGISTER, scanner_uleb(scanner));
        break;
    case CFA_EXPRESSION:
    case CFA_VAL_EXPRESSION:
        set_rule(row, column, opcode == CFA_EXPRESSION ? CFI_AT_EXPRESSION : CFI_IS_EXPRESSION,
                 read_expression(scanner));
        break;
    default:
        scanner_fail(scanner);
    }
}

HOT_IN_DECODE static void execute_extended(struct program *program, unsigned opcode,
                                           struct cfi_row *row)
{
    struct cfi_scanner *scanner = &program->scanner;
    switch (opcode) {
    case CFA_NOP:
    case CFA_REMEMBER_STATE:
    case CFA_RESTORE_STATE:
    case CFA_NEGATE_RA_STATE: /* return addresses are stripped whether or not they are signed */
    case CFA_NEGATE_RA_STATE_WITH_PC:
        break;
    case CFA_GNU_ARGS_SIZE:
        scanner_uleb(scanner);
        break;
    case CFA_SET_LOC: {
        struct pointer_bases bases = {program->tables->text, program->tables->data,
                                      program->entry->start};
        program->location = scanner_pointer(scanner, program->entry->encoding, &bases);
        break;
    }
    case CFA_ADVANCE_LOC1:
    case CFA_ADVANCE_LOC2:
    case CFA_ADVANCE_LOC4:
        advance(program, scanner_unsigned(scanner, 1U << (opcode - CFA_ADVANCE_LOC1)));
        break;
    case CFA_DEF_CFA:
    case CFA_DEF_CFA_SF:
    case CFA_DEF_CFA_REGISTER:
        row->cfa_expression = 0;
        row->cfa_register = scanner_uleb(scanner);
        if (opcode != CFA_DEF_CFA_REGISTER)
            row->cfa_offset = (int64_t)(opcode == CFA_DEF_CFA ? scanner_uleb(scanner)
                                                              : read_offset(program, true));
        break;
    case CFA_DEF_CFA_OFFSET:
        row->cfa_offset = (int64_t)scanner_uleb(scanner);
        break;
    case CFA_DEF_CFA_OFFSET_SF:
        row->cfa_offset = (int64_t)read_offset(program, true);
        break;
    case CFA_DEF_CFA_EXPRESSION:
        row->cfa_expression = read_expression(scanner);
        break;
    default:
        define_register(program, opcode, row);
    }
}

/* Executes one instruction and returns its first byte. */
static inline unsigned execute(struct program *program, struct cfi_row *row)
{
    unsigned opcode = scanner_byte(&program->scanner), low = opcode & 0x3f;
    if (opcode >= CFA_RESTORE)
        restore(program, row, low);
    else if (opcode >= CFA_OFFSET)
        set_rule(row, low, CFI_AT_OFFSET, read_offset(program, false));
    else if (opcode >= CFA_ADVANCE_LOC)
        advance(program, low);
    else if (opcode != CFA_NOP)
        execute_extended(program, opcode, row);
    return opcode;
}

static bool has_more(struct program *program, uint64_t pc)
{
    if (program->location > pc)
        return false;
    program->reached = program->location > program->reached ? program->location : program->reached;
    return program->scanner.at < program->scanner.end && source_spend(program->scanner.source);
}

/* What lies between a remember_state and its restore_state matters only if `pc` is in there. So
 * look ahead and skip it if it is not, which takes no stack of rows however deep the nesting. */
HOT_IN_DECODE static void skip_to_restore(struct program *program, uint64_t pc)
{
    struct program ahead = *program;
    struct cfi_row discarded;
    for (unsigned depth = 1; has_more(&ahead, pc);) {
        unsigned opcode = execute(&ahead, &discarded);
        depth += opcode == CFA_REMEMBER_STATE;
        if (opcode == CFA_RESTORE_STATE && --depth == 0) {
            *program = ahead;
            return;
        }
    }
}

HOT_IN_DECODE static enum cfi_status run(struct program *program, uint64_t pc, struct cfi_row *row)
{
    while (has_more(program, pc)) {
        unsigned opcode = execute(program, row);
        if (opcode == CFA_REMEMBER_STATE)
            skip_to_restore(program, pc);
        else if (opcode == CFA_RESTORE_STATE)
            return CFI_BAD;
    }
    if (program->scanner.failed)
        return CFI_BAD;
    return program->scanner.source->budget ? CFI_OK : CFI_OVER_BUDGET;
}

HOT_IN_DECODE enum cfi_status cfi_decode_row(struct cfi_source *source,
                                             const struct cfi_tables *tables,
                                             const struct cfi_entry *entry, uint64_t pc,
                                             struct cfi_row *row)
{
    static const struct cfi_row blank = {.cfa_register = UINT64_MAX};
    struct cfi_row initial = blank;
    struct program program = {{source, entry->initial, entry->initial_end, false},
                              tables,
                              entry,
                              &blank,
                              entry->start,
                              entry->start};
    enum cfi_status status = run(&program, pc, &initial);
    *row = initial;
    if (status != CFI_OK)
        return status;
    program.scanner = (struct cfi_scanner){source, entry->program, entry->program_end, false};
    program.initial = &initial;
    status = run(&program, pc, row);
    row->start = program.reached;
    row->end =
        program.location > pc && program.location < entry->end ? program.location : entry->end;
    return status;
}
