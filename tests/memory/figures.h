/* Compares a profile with the figures that its program printed. */
#ifndef FIGURES_H
#define FIGURES_H

#include "stacks.h"

#define BIN "$BUILD/tests/bin/memory_"
#define MB (INT64_C(1) << 20)

/* What a report gives to the stacks that match. `arguments` follow `sigwalk report`. */
int64_t weight_in(const char *arguments, const char *pattern);

/* Each line's function must be within 5% of its figure in sigwalk.data. */
void assert_figures(const char *printed);

#endif
