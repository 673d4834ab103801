/* `sigwalk fuzz`, inside the host. */
#ifndef FUZZ_FUZZ_H
#define FUZZ_FUZZ_H

#include "options/options.h"

/* Has each sample also walk from mutated copies of its state, or replays a case, as the tally in
 * the folder `options->fuzz` says. Returns NULL, or why it cannot, in static memory. */
const char *fuzz_start(const struct options *options);

#endif
