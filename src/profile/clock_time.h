/* Times as people read them off a clock or a log, for the ends of a range. */
#ifndef PROFILE_CLOCK_TIME_H
#define PROFILE_CLOCK_TIME_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define CLOCK_TIME_EXAMPLES "14:05, 14:05:30Z or '2026-01-31 14:05+01:00'"

bool is_clock_time(const char *text);

/* Gives it in ns since 1970, as the start or the end of a range. A time with no date is on the day
 * that puts it within the span, and fails if several do. Failing that, it is on the span's first
 * day if the range then takes in the span, or else on the nearest. */
bool place_clock_time(const char *text, bool is_end, uint64_t first_ns, uint64_t last_ns,
                      uint64_t *ns, GError **error);

/* In local time, with its zone. g_free() it. */
char *spell_clock_time(uint64_t ns);

#endif
