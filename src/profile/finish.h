/* What `record` and `trace` do with a capture once the host has ended. */
#ifndef PROFILE_FINISH_H
#define PROFILE_FINISH_H

#include "profile/profile.h"

/* Appends the names that `profile`, loaded from `path` alone, had to look up in binaries, so that
 * the capture reads the same without them. */
bool profile_save_symbols(const struct profile *profile, const char *path, GError **error);

#endif
