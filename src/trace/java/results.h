/* Writes a finished trace into the capture. Needs the trace's lock. */
#ifndef TRACE_JAVA_RESULTS_H
#define TRACE_JAVA_RESULTS_H

#include "capture/write/encoder.h"
#include "trace/java/probes.h"
#include "trace/java/root.h"

/* `trees` is the first of a list of SigwalkTree, or NULL. */
void write_results(struct vm *vm, const struct probe_handles *handles, jobject trees,
                   const struct root *root, struct encoder *encoder);

#endif
