#include "check/libdwarf_versions.h"

#include <libiberty/libiberty.h>

#ifdef DW_LIBDWARF_VERSION_MAJOR

int open_dwarf(int fd, Dwarf_Debug *debug, Dwarf_Error *error)
{
    return dwarf_init_b(fd, DW_GROUPNUMBER_ANY, NULL, NULL, debug, error);
}

void close_dwarf(Dwarf_Debug debug)
{
    dwarf_finish(debug);
}

int64_t offset_of_rule(const Dwarf_Regtable_Entry3 *rule)
{
    return (int64_t)rule->dw_offset;
}

const uint8_t *expression_of_rule(const Dwarf_Regtable_Entry3 *rule)
{
    return rule->dw_block.bl_data;
}

size_t expression_size_of_rule(const Dwarf_Regtable_Entry3 *rule)
{
    return rule->dw_block.bl_len;
}

bool find_next_row(Dwarf_Fde fde, Dwarf_Addr pc, Dwarf_Addr *next)
{
    Dwarf_Small type;
    Dwarf_Unsigned relevant, base, offset;
    Dwarf_Block block;
    Dwarf_Addr start;
    Dwarf_Bool more = false;
    Dwarf_Error error;
    dwarf_get_fde_info_for_cfa_reg3_b(fde, pc, &type, &relevant, &base, &offset, &block, &start,
                                      &more, next, &error);
    return more;
}

uint8_t *list_opcodes(Dwarf_Cie cie, Dwarf_Fde fde, size_t *count)
{
    Dwarf_Small *bytes;
    Dwarf_Unsigned size, found;
    Dwarf_Frame_Instr_Head head;
    Dwarf_Error error;
    if (dwarf_get_fde_instr_bytes(fde, &bytes, &size, &error) ||
        dwarf_expand_frame_instructions(cie, bytes, size, &head, &found, &error))
        return NULL;
    uint8_t *opcodes = XCNEWVEC(uint8_t, found);
    for (size_t i = 0; i < found; i++) {
        Dwarf_Unsigned unsigned_field;
        Dwarf_Signed signed_field;
        const char *fields;
        Dwarf_Block block;
        dwarf_get_frame_instruction(head, i, &unsigned_field, &opcodes[i], &fields, &unsigned_field,
                                    &unsigned_field, &signed_field, &signed_field, &unsigned_field,
                                    &signed_field, &block, &error);
    }
    dwarf_dealloc_frame_instr_head(head);
    *count = found;
    return opcodes;
}

#else

int open_dwarf(int fd, Dwarf_Debug *debug, Dwarf_Error *error)
{
    return dwarf_init_b(fd, DW_DLC_READ, DW_GROUPNUMBER_ANY, NULL, NULL, debug, error);
}

void close_dwarf(Dwarf_Debug debug)
{
    Dwarf_Error error;
    dwarf_finish(debug, &error);
}

int64_t offset_of_rule(const Dwarf_Regtable_Entry3 *rule)
{
    return (int64_t)rule->dw_offset_or_block_len;
}

const uint8_t *expression_of_rule(const Dwarf_Regtable_Entry3 *rule)
{
    return rule->dw_block_ptr;
}

size_t expression_size_of_rule(const Dwarf_Regtable_Entry3 *rule)
{
    return rule->dw_offset_or_block_len;
}

bool find_next_row(Dwarf_Fde fde, Dwarf_Addr pc, Dwarf_Addr *next)
{
    Dwarf_Small type;
    Dwarf_Signed relevant, base, offset;
    Dwarf_Ptr block;
    Dwarf_Addr start;
    Dwarf_Bool more = false;
    Dwarf_Error error;
    dwarf_get_fde_info_for_cfa_reg3_b(fde, pc, &type, &relevant, &base, &offset, &block, &start,
                                      &more, next, &error);
    return more;
}

uint8_t *list_opcodes(Dwarf_Cie cie, Dwarf_Fde fde, size_t *count)
{
    enum { BASE_OPCODE_SHIFT = 6 };
    Dwarf_Ptr bytes;
    Dwarf_Unsigned size;
    Dwarf_Frame_Op *operations;
    Dwarf_Signed found;
    Dwarf_Error error;
    if (dwarf_get_fde_instr_bytes(fde, &bytes, &size, &error) ||
        dwarf_expand_frame_instructions(cie, bytes, size, &operations, &found, &error))
        return NULL;
    *count = (size_t)found;
    uint8_t *opcodes = XCNEWVEC(uint8_t, *count);
    for (size_t i = 0; i < *count; i++)
        opcodes[i] = operations[i].fp_base_op
                         ? (uint8_t)(operations[i].fp_base_op << BASE_OPCODE_SHIFT)
                         : operations[i].fp_extended_op;
    return opcodes;
}

#endif
