/* Suggestions for a misspelt name. */
#ifndef PROFILE_NEAREST_H
#define PROFILE_NEAREST_H

#include <stddef.h>

/* Up to `limit` of `names`, which ends with NULL, that are like `word`: the nearest first, with
 * ", " between them. Returns NULL when none is near; else g_free() it. */
char *nearest_names(const char *word, const char *const *names, size_t limit);

#endif
