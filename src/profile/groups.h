/* The groups that samples fall in by who took them: threads, processes, programs, pools, labels. */
#ifndef PROFILE_GROUPS_H
#define PROFILE_GROUPS_H

#include "profile/builder.h"
#include "profile/table.h"

/* The name of the group that a context is in. g_free() it. */
char *context_group_name(const struct profile *profile, const struct context *context,
                         enum grouping by, bool is_diff);

/* Gives each thread its `pool`. */
void name_pools(struct builder *builder);

/* Warns if no sample has the label that the request groups by. */
void note_absent_label(struct builder *builder);

#endif
