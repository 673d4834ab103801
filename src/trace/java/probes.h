/* The Java classes in probes/, which the agent carries and defines in the VM. */
#ifndef TRACE_JAVA_PROBES_H
#define TRACE_JAVA_PROBES_H

#include <jni.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct embedded_class {
    const unsigned char *bytes;
    size_t size;
};

/* Made by the build. The last has no bytes. */
extern const struct embedded_class probe_classes[];

struct probe_handles {
    jmethodID start, stop, measure, pause, resume;
    jclass agent, cost, trace, probe;
    jfieldID tree_older, tree_tid, tree_thread, tree_newest, tree_overflow;
    jfieldID node_older, node_index, node_parent, node_method, node_calls, node_nanos;
};

/* Defines the classes, once, with these as NativeAgent's native methods. NULL if the VM refuses.
 */
const struct probe_handles *load_probes(JNIEnv *jni, const JNINativeMethod *natives, size_t count);

#endif
