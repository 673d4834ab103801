/* What `record` and `trace` add to a capture once the host has ended. `profile` must have been
 * loaded from `path` alone, with no filter. */
#ifndef PROFILE_FINISH_H
#define PROFILE_FINISH_H

#include "profile/profile.h"

/* Appends the names that had to be looked up in files, so that the capture reads the same
 * without them. */
bool profile_save_symbols(const struct profile *profile, const char *path, GError **error);

/* Appends CPU time that no sample stands for, at the end of the first process. */
bool profile_save_unsampled(const struct profile *profile, const char *path, uint64_t ns,
                            GError **error);

bool profile_save_note(const char *path, const char *text, GError **error);

/* Appends that the user has seen a warning, so that later commands need not repeat it. */
bool profile_save_told(const char *path, const char *note, GError **error);

#endif
