/* One row of CFI, in a form that both decoders' results can take. */
#ifndef CHECK_ROW_H
#define CHECK_ROW_H

#include "walk/cfi/cfi.h"

enum { RULE_TEXT_SIZE = 96 };

/* The CFA is CFI_IS_OFFSET from `base`, or CFI_IS_EXPRESSION. Unused fields are zero. */
struct rule {
    enum cfi_kind kind;
    uint64_t base;
    int64_t offset;
    const uint8_t *expression;
    uint64_t expression_size;
};

struct row {
    bool valid;
    struct rule cfa;
    struct rule columns[CPU_COLUMN_COUNT];
};

/* Describes the first difference, or returns false. */
bool rows_differ(const struct row *ours, const struct row *theirs, char *text, size_t size);

#endif
