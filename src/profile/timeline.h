/* The timeline: how finely it is cut, and what falls in each slice. */
#ifndef PROFILE_TIMELINE_H
#define PROFILE_TIMELINE_H

#include "profile/builder.h"

/* Sets the profile's `slice_ns` and `slice_count`, once its span is known. */
void plan_slices(struct builder *builder);

/* The next of 1, 2, 5, 10, 20... ms, so that round times fall between slices. */
uint64_t round_slice_up(uint64_t ns);

void add_to_timeline(struct builder *builder, uint32_t tally, uint64_t time_ns,
                     struct amount amount);

#endif
