/* Where the probes and the VM call in, to make the instrumented part of the program grow. */
#ifndef TRACE_JAVA_CALLBACKS_H
#define TRACE_JAVA_CALLBACKS_H

#include "trace/java/classes.h"

/* The methods of probes/NativeAgent.java. */
enum { AGENT_NATIVE_COUNT = 4 };
extern const JNINativeMethod agent_natives[AGENT_NATIVE_COUNT];

/* Sets ClassPrepare and ClassFileLoadHook. */
void set_class_callbacks(jvmtiEventCallbacks *callbacks);

/* Does for the classes that are there already what ClassPrepare does for new ones. */
void add_loaded_classes(JNIEnv *jni);

#endif
