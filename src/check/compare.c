#include "check/compare.h"

#include "check/ours.h"
#include "check/theirs.h"

#include <inttypes.h>
#include <libiberty/libiberty.h>
#include <stdio.h>

enum { MAX_SHOWN = 20 };

static void disagree(struct comparison *comparison, uint64_t pc, const char *how)
{
    if (comparison->disagreements++ < MAX_SHOWN)
        printf("  disagreement at 0x%" PRIx64 ": %s\n", pc, how);
}

/* Returns the end of the rows that both decode alike. Ours is asked at each end of every row of
 * theirs, so the rows must also start in the same places. */
static uint64_t compare_rows(struct our_decoder *decoder, const struct their_entry *entry,
                             struct comparison *comparison)
{
    char how[4 * RULE_TEXT_SIZE];
    struct row ours, theirs;
    for (uint64_t pc = entry->code.start, next; pc < entry->code.end; pc = next) {
        next = theirs_row(entry, pc, &theirs);
        comparison->rows++;
        const uint64_t ends[] = {pc, next - 1};
        for (size_t i = 0; i < 2; i++) {
            ours_row(decoder, ends[i], &ours);
            if (ours.valid && theirs.valid && ours.cfa.kind == CFI_IS_OFFSET &&
                theirs.cfa.kind == CFI_IS_EXPRESSION && theirs_misses_cfa_register(entry)) {
                theirs.cfa = ours.cfa;
                comparison->outside_standard++;
            }
            bool differ = rows_differ(&ours, &theirs, how, sizeof how);
            if (differ)
                disagree(comparison, ends[i], how);
            if (differ || !ours.valid)
                return ours.valid ? entry->code.end : pc;
        }
    }
    return entry->code.end;
}

/* Returns NULL, or how the two readings of an entry's head differ. */
static const char *compare_heads(struct our_decoder *decoder, const struct their_entry *theirs)
{
    const struct cfi_entry *ours = &decoder->entry;
    /* Where FDEs overlap, a search may find either. With no index it is the same code as below. */
    if (decoder->tables.header &&
        (!ours_find(decoder, theirs->code.start) || !ours_find(decoder, theirs->code.end - 1)))
        return "sigwalk does not find the FDE through .eh_frame_hdr";
    if (!ours_select(decoder, theirs->offset, theirs->code.start))
        return "sigwalk cannot decode the FDE";
    if (ours->start != theirs->code.start || ours->end != theirs->code.end)
        return "the FDE covers different code";
    if (ours->return_column != theirs->return_column || ours->signal_frame != theirs->signal_frame)
        return "the CIE reads differently";
    return NULL;
}

/* Linkers leave behind the FDEs of functions that they drop. */
static bool covers_code(const struct binary *binary, struct range code)
{
    GElf_Phdr segment;
    return code.start && code.start < code.end &&
           binary_find_segment(binary, PT_LOAD, code.start, &segment) && segment.p_flags & PF_X;
}

static void compare_entries(const struct binary *binary, const struct their_decoder *theirs,
                            struct comparison *comparison)
{
    struct our_decoder ours;
    ours_open(&ours, binary);
    comparison->covered = XNEWVEC(struct range, (size_t)theirs->entry_count + 1);
    for (size_t i = 0; i < (size_t)theirs->entry_count; i++) {
        struct their_entry entry;
        if (!theirs_entry(theirs, i, &entry) || !covers_code(binary, entry.code))
            continue;
        comparison->entries++;
        const char *how = compare_heads(&ours, &entry);
        if (how)
            disagree(comparison, entry.code.start, how);
        else
            comparison->covered[comparison->covered_count++] =
                (struct range){entry.code.start, compare_rows(&ours, &entry, comparison)};
    }
}

bool compare_decoders(const struct binary *binary, struct comparison *comparison)
{
    struct their_decoder theirs;
    *comparison = (struct comparison){0};
    const char *complaint = theirs_open(&theirs, binary);
    if (complaint)
        snprintf(comparison->problem, sizeof comparison->problem, "libdwarf cannot read it: %s",
                 complaint);
    else
        compare_entries(binary, &theirs, comparison);
    theirs_close(&theirs);
    return !complaint;
}
