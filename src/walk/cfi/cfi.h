/* The DWARF call frame information decoder. It needs no process: its bytes come from a source,
 * which may be a file's image or a fuzzer's input. Addresses are those of the source. */
#ifndef WALK_CFI_CFI_H
#define WALK_CFI_CFI_H

#include "cpu.h"

#include <sigwalk/frame.h>

struct cfi_source {
    /* The bytes at hand. */
    const uint8_t *bytes;
    uint64_t address, size;
    /* Optional. Moves the window above so that it holds `address`, or returns false. */
    bool (*fetch)(struct cfi_source *source, uint64_t address);
    /* Instructions, operations and entries that may still be decoded. */
    uint32_t budget;
};

enum cfi_status {
    CFI_OK = 0,
    CFI_MISSING = SIGWALK_STOP_NO_CFI,
    CFI_BAD = SIGWALK_STOP_BAD_CFI,
    CFI_OVER_BUDGET = SIGWALK_STOP_WORK_LIMIT,
    CFI_UNKNOWN_REGISTER = SIGWALK_STOP_UNKNOWN_REGISTER,
    CFI_UNREADABLE = SIGWALK_STOP_UNREADABLE
};

/* The first of a group of FDEs in a header's table: its code and itself, from the header. */
struct cfi_group {
    _Alignas(8) int32_t code;
    int32_t entry;
};

/* Where a module's CFI is. Zero means absent or unknown. */
struct cfi_tables {
    uint64_t header;             /* .eh_frame_hdr */
    uint64_t frames, frames_end; /* .eh_frame, searched from end to end when there is no header */
    uint64_t text, data;         /* the bases of DW_EH_PE_textrel and DW_EH_PE_datarel */
    /* Optional, and zero at first. Searches note here where each group of the header's table
     * starts, so that later ones read only one group of it. */
    _Atomic(struct cfi_group) *groups;
    uint64_t group_count;
};

enum { CFI_GROUP_SIZE = 32 }; /* in FDEs */

/* An FDE, with what it takes from its CIE. */
struct cfi_entry {
    uint64_t address;
    uint64_t start, end; /* the code that it covers */
    uint64_t initial, initial_end, program, program_end;
    uint64_t code_factor;
    int64_t data_factor;
    uint8_t return_column, encoding;
    bool signal_frame;
};

/* How to find a register's value in the caller. `n` is the rule's operand. */
enum cfi_kind {
    CFI_UNSPECIFIED,
    CFI_UNDEFINED,
    CFI_SAME_VALUE,
    CFI_AT_OFFSET,     /* stored at CFA + n */
    CFI_IS_OFFSET,     /* CFA + n */
    CFI_IN_REGISTER,   /* in register n */
    CFI_AT_EXPRESSION, /* n is the address of the expression's ULEB128 length */
    CFI_IS_EXPRESSION
};

/* Rules for columns that no walk needs, such as those of vector registers, are left out. */
struct cfi_row {
    uint64_t start, end; /* it holds at least from here to here */
    uint64_t cfa_register;
    int64_t cfa_offset;
    uint64_t cfa_expression; /* used instead when it is not 0; an address, as above */
    int64_t operand[CPU_COLUMN_COUNT];
    uint8_t kind[CPU_COLUMN_COUNT]; /* enum cfi_kind */
};

enum cfi_status cfi_find_entry(struct cfi_source *source, const struct cfi_tables *tables,
                               uint64_t pc, struct cfi_entry *entry);

/* The same, but looks only at the record at `address`. */
enum cfi_status cfi_read_entry(struct cfi_source *source, const struct cfi_tables *tables,
                               uint64_t address, uint64_t pc, struct cfi_entry *entry);

/* Reads the first FDE at or after `*address`, and moves that past it. CFI_MISSING at the end. */
enum cfi_status cfi_next_entry(struct cfi_source *source, const struct cfi_tables *tables,
                               uint64_t *address, struct cfi_entry *entry);

/* The row in force at `pc`, which the entry covers. */
enum cfi_status cfi_decode_row(struct cfi_source *source, const struct cfi_tables *tables,
                               const struct cfi_entry *entry, uint64_t pc, struct cfi_row *row);

/* What an expression may look at. */
struct cfi_frame {
    const struct cpu_registers *registers;
    struct cpu_reader memory;
    uint64_t bias; /* added to DW_OP_addr */
};

/* `cfa` is the first value on the stack, or NULL for the expression that defines it. */
enum cfi_status cfi_evaluate(struct cfi_source *source, uint64_t expression,
                             const struct cfi_frame *frame, const uint64_t *cfa, uint64_t *result);

/* Works out the caller's registers. */
enum cfi_status cfi_apply_row(struct cfi_source *source, const struct cfi_entry *entry,
                              const struct cfi_row *row, const struct cfi_frame *frame,
                              struct cpu_registers *caller);

#endif
