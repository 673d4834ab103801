/* Every sleep ends in the same few system calls, so tables show it where the program asked for it.
 */
#ifndef PROFILE_OWN_CODE_H
#define PROFILE_OWN_CODE_H

#include "profile/profile.h"

/* One frame of a stack. */
struct own_frame {
    uint32_t stack; /* that ends with its location */
    uint16_t index; /* among that location's frames */
    uint8_t rank;
};

/* Higher for a frame that is more the program's own. */
unsigned own_code_rank(const struct source_frame *frame);

/* For each stack, its innermost frame of the program's own code; failing that, of a library that is
 * not part of the system; failing that, its innermost frame. g_free() it. */
struct own_frame *find_own_frames(const struct profile *profile);

#endif
