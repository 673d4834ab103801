/* What sampling asks of JVMTI: the names of stubs and threads, and finer debug information. */
#ifndef AGENT_JVM_EVENTS_H
#define AGENT_JVM_EVENTS_H

#include <jvmti.h>
#include <stdbool.h>

/* Adds Java frames to walks, or warns once that it cannot. */
bool enable_java_frames(void);

/* Subscribes, unless it has already. `jni` is NULL while the VM is still loading agents. */
void jvm_events_start(JavaVM *vm, JNIEnv *jni);
void jvm_events_stop(void);

/* Gives the sampler the thread's name as it is now. */
void jvm_name_thread(JNIEnv *jni, jthread thread);

#endif
