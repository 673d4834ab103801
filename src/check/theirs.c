#include "check/theirs.h"

#include "check/libdwarf_versions.h"

#include <libdwarf/dwarf.h>
#include <stdlib.h>
#include <string.h>

/* libdwarf refuses a rule for a column past its table, so that covers the vector registers too. */
enum { TABLE_SIZE = 128 };

const char *theirs_open(struct their_decoder *decoder, const struct binary *binary)
{
    Dwarf_Error error = NULL;
    Dwarf_Cie *cies;
    Dwarf_Signed cie_count;
    *decoder = (struct their_decoder){0};
    int status = DW_DLV_OK;
    for (size_t i = 0; i < READINGS && status == DW_DLV_OK; i++) {
        status = open_dwarf(binary->fd, &decoder->debug[i], &error);
        if (status != DW_DLV_OK)
            break;
        dwarf_set_frame_rule_table_size(decoder->debug[i], TABLE_SIZE);
        dwarf_set_frame_rule_initial_value(
            decoder->debug[i], i == INITIALLY_SAME ? DW_FRAME_SAME_VAL : DW_FRAME_UNDEFINED_VAL);
        status = dwarf_get_fde_list_eh(decoder->debug[i], &cies, &cie_count, &decoder->entries[i],
                                       &decoder->entry_count, &error);
    }
    return status == DW_DLV_ERROR ? dwarf_errmsg(error) : NULL;
}

void theirs_close(struct their_decoder *decoder)
{
    for (size_t i = 0; i < READINGS; i++)
        if (decoder->debug[i])
            close_dwarf(decoder->debug[i]);
}

bool theirs_entry(const struct their_decoder *decoder, size_t index, struct their_entry *entry)
{
    Dwarf_Fde fde = decoder->entries[INITIALLY_SAME][index];
    Dwarf_Error error;
    Dwarf_Addr start;
    Dwarf_Unsigned size, cie_size;
    Dwarf_Off offset;
    Dwarf_Cie cie;
    Dwarf_Half column;
    char *letters;
    if (dwarf_get_fde_range(fde, &start, &size, NULL, NULL, NULL, NULL, &offset, &error) ||
        dwarf_get_cie_of_fde(fde, &cie, &error) ||
        dwarf_get_cie_info_b(cie, &cie_size, NULL, &letters, NULL, NULL, &column, NULL, NULL, NULL,
                             &error))
        return false;
    *entry = (struct their_entry){fde,
                                  decoder->entries[INITIALLY_UNDEFINED][index],
                                  cie,
                                  {start, start + size},
                                  offset,
                                  column,
                                  strchr(letters, 'S')};
    return true;
}

static struct rule convert(const Dwarf_Regtable_Entry3 *rule, const Dwarf_Regtable_Entry3 *twin,
                           bool is_cfa)
{
    int64_t offset = offset_of_rule(rule);
    switch (rule->dw_value_type) {
    case DW_EXPR_EXPRESSION:
    case DW_EXPR_VAL_EXPRESSION:
        return (struct rule){
            .kind = is_cfa || rule->dw_value_type == DW_EXPR_VAL_EXPRESSION ? CFI_IS_EXPRESSION
                                                                            : CFI_AT_EXPRESSION,
            .expression = expression_of_rule(rule),
            .expression_size = expression_size_of_rule(rule),
        };
    case DW_EXPR_VAL_OFFSET:
        return (struct rule){.kind = CFI_IS_OFFSET, .offset = offset};
    default:
        break;
    }
    if (rule->dw_regnum != twin->dw_regnum)
        return (struct rule){.kind = CFI_UNSPECIFIED};
    if (rule->dw_regnum == DW_FRAME_UNDEFINED_VAL)
        return (struct rule){.kind = CFI_UNDEFINED};
    if (rule->dw_regnum == DW_FRAME_SAME_VAL)
        return (struct rule){.kind = CFI_SAME_VALUE};
    if (is_cfa)
        return (struct rule){.kind = CFI_IS_OFFSET, .base = rule->dw_regnum, .offset = offset};
    if (rule->dw_offset_relevant)
        return (struct rule){.kind = CFI_AT_OFFSET, .offset = offset};
    return (struct rule){.kind = CFI_IN_REGISTER, .base = rule->dw_regnum};
}

static uint64_t next_row(const struct their_entry *entry, uint64_t pc)
{
    Dwarf_Addr next = 0;
    bool more = find_next_row(entry->fde, pc, &next);
    return more && next > pc && next < entry->code.end ? next : entry->code.end;
}

static bool read_table(Dwarf_Fde fde, uint64_t pc, Dwarf_Regtable3 *table)
{
    Dwarf_Addr start;
    Dwarf_Error error;
    return dwarf_get_fde_info_for_all_regs3(fde, pc, table, &start, &error) == DW_DLV_OK;
}

uint64_t theirs_row(const struct their_entry *entry, uint64_t pc, struct row *row)
{
    Dwarf_Regtable_Entry3 rules[TABLE_SIZE], twin_rules[TABLE_SIZE];
    Dwarf_Regtable3 table = {.rt3_reg_table_size = TABLE_SIZE, .rt3_rules = rules};
    Dwarf_Regtable3 twin = {.rt3_reg_table_size = TABLE_SIZE, .rt3_rules = twin_rules};
    row->valid = read_table(entry->fde, pc, &table) && read_table(entry->undefined_fde, pc, &twin);
    if (!row->valid)
        return entry->code.end;
    row->cfa = convert(&table.rt3_cfa_rule, &twin.rt3_cfa_rule, true);
    for (size_t i = 0; i < CPU_COLUMN_COUNT; i++)
        row->columns[i] = convert(&rules[i], &twin_rules[i], false);
    return next_row(entry, pc);
}

bool theirs_misses_cfa_register(const struct their_entry *entry)
{
    size_t count = 0;
    uint8_t *opcodes = list_opcodes(entry->cie, entry->fde, &count);
    bool is_expression = false, misses = false;
    for (size_t i = 0; i < count && !misses; i++) {
        misses = opcodes[i] == DW_CFA_def_cfa_register && is_expression;
        if (opcodes[i] == DW_CFA_def_cfa_expression || opcodes[i] == DW_CFA_def_cfa)
            is_expression = opcodes[i] == DW_CFA_def_cfa_expression;
    }
    free(opcodes);
    return misses;
}
