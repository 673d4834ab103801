/* The walker's own decoder, reading a file as it would the loaded module. */
#ifndef CHECK_OURS_H
#define CHECK_OURS_H

#include "check/binary.h"
#include "check/row.h"

struct our_decoder {
    struct cfi_source source; /* first, so that it leads back here */
    const struct binary *binary;
    struct cfi_tables tables;
    struct cfi_entry entry;
};

void ours_open(struct our_decoder *decoder, const struct binary *binary);

/* Looks `pc` up as a walk does, and makes its FDE the current entry. */
bool ours_find(struct our_decoder *decoder, uint64_t pc);

/* Makes the FDE at this offset in .eh_frame the current entry, if it covers `pc`. */
bool ours_select(struct our_decoder *decoder, uint64_t offset, uint64_t pc);

void ours_row(struct our_decoder *decoder, uint64_t pc, struct row *row);

#endif
