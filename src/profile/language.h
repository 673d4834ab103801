/* Which language a frame is written in, and whose code it is. */
#ifndef PROFILE_LANGUAGE_H
#define PROFILE_LANGUAGE_H

#include "profile/profile.h"

/* By enum language, up to LANGUAGE_NONE. Ends with NULL. */
extern const char *const language_names[];

enum language language_of(const struct source_frame *frame);

#endif
