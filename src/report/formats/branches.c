/* The jumps, calls and returns of an instruction trace, in the order taken. */
#include "report/report.h"

#include <inttypes.h>

static void print_end(FILE *out, const struct location *location)
{
    fprintf(out, "%s (%s+0x%" PRIx64 ")",
            location->frames[location->frame_count - 1].function->name,
            location->mapping ? location->mapping->name : "", location->address);
}

static bool write_branches(const struct profile *profile,
                           G_GNUC_UNUSED const struct report_options *options, FILE *out,
                           GError **error)
{
    if (profile->branches->len == 0)
        return fail(error, "there are no branches here: 'sigwalk trace --branches' records them");
    for (size_t i = 0; i < profile->branches->len; i++) {
        const struct branch *branch = &g_array_index(profile->branches, struct branch, i);
        fprintf(out, "%u  ", branch->tid);
        print_end(out, location_at(profile, branch->from));
        fputs(" -> ", out);
        print_end(out, location_at(profile, branch->to));
        fputc('\n', out);
    }
    return true;
}

const struct report_format branches_format = {
    .name = "branches",
    .ignores = "by sort limit kinds min value thread process label from to include exclude "
               "focus hide show no-inline language",
    .detail = DETAIL_BRANCHES,
    .write = write_branches};
