/* The event lock: waits for monitors, and for the locks of java.util.concurrent. The JVM calls
 * none of this for a lock that is free. */
#ifndef AGENT_JVM_LOCK_WAITS_H
#define AGENT_JVM_LOCK_WAITS_H

#include <jvmti.h>

void lock_waits_start(jvmtiEnv *jvmti, JNIEnv *jni);
void lock_waits_stop(jvmtiEnv *jvmti, JNIEnv *jni);

void JNICALL on_monitor_contended(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject monitor);
void JNICALL on_monitor_entered(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject monitor);

#endif
