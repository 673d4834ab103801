/* Counts every instruction and call from the entry of one function to its return. */
#ifndef TRACE_NATIVE_TRACE_H
#define TRACE_NATIVE_TRACE_H

#include "options/options.h"

/* `options->root` is "/FILE:0xADDRESS", as the command resolves it, with "*" after it for an
 * IFUNC's resolver. Call it once, before the host has threads. If this process never loads the
 * file, nothing happens. Returns 0 or a negative errno. */
int native_trace_start(const struct options *options);

#endif
