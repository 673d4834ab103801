/* The events that are about a Java object: alloc, live and lock. */
#ifndef AGENT_JVM_OBJECT_EVENTS_H
#define AGENT_JVM_OBJECT_EVENTS_H

#include <jvmti.h>

/* Switches on those that the recording asks for, and warns of any that this JVM cannot give.
 * `jni` is NULL while the VM is still loading agents. */
void object_events_start(JavaVM *vm, JNIEnv *jni);

/* Switches them off, and gives their capabilities back. */
void object_events_stop(JNIEnv *jni);

/* For a callback that has found nothing to record. A recording may end on a thread that cannot
 * call the JVM, as when its time is up. */
void object_events_stop_if_over(JNIEnv *jni);

#endif
