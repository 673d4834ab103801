/* A pprof file's mappings, functions and locations, as the profile's own. */
#ifndef PROFILE_PPROF_LOCATIONS_H
#define PROFILE_PPROF_LOCATIONS_H

#include "profile/pprof/message.h"

/* A table from the file's location ids to the profile's `struct location`s. */
GHashTable *pprof_add_locations(struct builder *builder, const Pprof__Profile *message);

#endif
