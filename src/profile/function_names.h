/* Functions by the names that people type. */
#ifndef PROFILE_FUNCTION_NAMES_H
#define PROFILE_FUNCTION_NAMES_H

#include "profile/table.h"

/* Whether `wanted` is the name's last parts, as HashMap.get or get is of java.util.HashMap.get.
 * Template arguments and parameters may be left out. */
bool is_short_name(const char *name, const char *wanted);

/* The one full name that `wanted` stands for among rows by symbol, or NULL. */
const char *find_function_name(const GPtrArray *rows, const char *wanted, GError **error);

/* The name, with `filler` for each list of template arguments that lies within `levels` others.
 * g_free() it. */
char *without_template_arguments(const char *name, unsigned levels, const char *filler);

#endif
