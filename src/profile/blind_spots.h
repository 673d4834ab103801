/* Tells the user why much of a profile is unnamed or cut, and what to do about it. */
#ifndef PROFILE_BLIND_SPOTS_H
#define PROFILE_BLIND_SPOTS_H

#include "profile/builder.h"

/* Adds notes if over 5% of the chosen value is in unnamed code or in truncated stacks. */
void note_blind_spots(struct builder *builder);

#endif
