/* Reads a saved case. Not signal-safe. */
#ifndef FUZZ_CASE_LOAD_H
#define FUZZ_CASE_LOAD_H

#include "fuzz/handler/case_file.h"
#include "runtimes/hotspot/layout.h"

/* Fills the mutator's trial and image, and `layout`, whose version is 0 when the case is not from a
 * JVM. When `alone`, also gives this process the case's modules, at their old addresses. Returns
 * NULL, or what is wrong. */
const char *case_load(const char *path, bool alone, struct mutator *mutator,
                      struct vm_layout *layout);

#endif
