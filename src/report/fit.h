/* Names on a terminal, where each row is to take one line. */
#ifndef REPORT_FIT_H
#define REPORT_FIT_H

#include <stdio.h>

/* Prints a name and its `suffix` within `room` columns, or whole if that is 0. The name loses its
 * template arguments first, from the innermost outwards; then the suffix goes; then the name's
 * start.
 */
void print_fitted(FILE *out, const char *name, const char *suffix, size_t room);

/* What is left of a line of `width`, which may be 0 for no limit, after `used` columns. */
size_t room_left(size_t width, size_t used);

#endif
