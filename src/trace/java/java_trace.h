/* Exact call trees under one Java method, by probes that are planted as its callees first run.
 * docs/internals/architecture.md describes the method. */
#ifndef TRACE_JAVA_JAVA_TRACE_H
#define TRACE_JAVA_JAVA_TRACE_H

#include "options/options.h"

#include <string.h>

/* Whether the root is spelled as a Java method. GCC's copies of a function, such as "parse.cold"
 * and "parse.part.0", are not. */
static inline bool java_trace_wanted(const struct options *options)
{
    size_t size = strcspn(options->root, "(");
    const char *dot = memrchr(options->root, '.', size);
    if (memchr(options->root, '#', size))
        return true;
    return dot && (dot[1] < '0' || dot[1] > '9') && strcmp(dot, ".cold") != 0;
}

/* JavaVM and JNIEnv, for callers that have no jni.h. */
struct JNIInvokeInterface_;
struct JNINativeInterface_;

/* Starts now, or when the VM has started if `jni` is NULL. The capture is written when the options'
 * limits are reached, the VM ends, or java_trace_stop() is called. Returns 0, or a negative errno
 * with one line in `error`. */
int java_trace_start(const struct JNIInvokeInterface_ **vm, const struct JNINativeInterface_ **jni,
                     const struct options *options, char error[OPTION_ERROR_SIZE]);

/* Restores the original bytecode and writes the capture. Does nothing between traces. */
void java_trace_stop(const struct JNINativeInterface_ **jni);

#endif
