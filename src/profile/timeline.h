/* How finely the timeline is cut. */
#ifndef PROFILE_TIMELINE_H
#define PROFILE_TIMELINE_H

#include "profile/builder.h"

/* Sets the profile's `slice_ns` and `slice_count`, once its span is known. */
void plan_slices(struct builder *builder);

#endif
