/* libdwarf's reading of .eh_frame. */
#ifndef CHECK_THEIRS_H
#define CHECK_THEIRS_H

#include "check/binary.h"
#include "check/row.h"

#include <libdwarf/libdwarf.h>

/* libdwarf gives a column with no rule the initial value, which must be "same value" or
 * "undefined". The file is read once with each, and the columns that then differ have no rule. */
enum { INITIALLY_SAME, INITIALLY_UNDEFINED, READINGS };

struct their_decoder {
    Dwarf_Debug debug[READINGS];
    Dwarf_Fde *entries[READINGS];
    Dwarf_Signed entry_count;
};

struct their_entry {
    Dwarf_Fde fde, undefined_fde; /* of each reading */
    Dwarf_Cie cie;
    struct range code;
    uint64_t offset; /* in .eh_frame */
    unsigned return_column;
    bool signal_frame;
};

/* Returns NULL, or libdwarf's complaint. Close it in either case. */
const char *theirs_open(struct their_decoder *decoder, const struct binary *binary);
void theirs_close(struct their_decoder *decoder);

bool theirs_entry(const struct their_decoder *decoder, size_t index, struct their_entry *entry);

/* Returns where the next row starts, or the entry's end. */
uint64_t theirs_row(const struct their_entry *entry, uint64_t pc, struct row *row);

/* Whether the entry gives the CFA a register while it is an expression. DWARF does not allow that,
 * but libgcrypt's assembly does it. libdwarf keeps the expression; libgcc, and we, go back to the
 * last offset. */
bool theirs_misses_cfa_register(const struct their_entry *entry);

#endif
