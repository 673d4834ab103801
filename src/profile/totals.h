/* The last steps of loading. */
#ifndef PROFILE_TOTALS_H
#define PROFILE_TOTALS_H

#include "profile/builder.h"

/* Fills in the profile's totals and its command. */
void add_up(struct builder *builder);

/* Fills in the profile's value. Fails when the request names one that the input lacks. */
bool choose_value(struct builder *builder, GError **error);

/* The REASON in a marker named [truncated:REASON]. */
const char *truncation_reason(struct builder *builder, const char *marker);

#endif
