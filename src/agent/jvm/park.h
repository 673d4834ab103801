/* Wraps Unsafe.park, in which java.util.concurrent waits, and for which JVMTI has no event. */
#ifndef AGENT_JVM_PARK_H
#define AGENT_JVM_PARK_H

#include <jvmti.h>
#include <stdbool.h>
#include <stdint.h>

typedef void park_listener(JNIEnv *jni, uint64_t start_ns);

/* Has each thread call `listener` as it wakes. One thread at a time may call these two. */
bool park_wrap(jvmtiEnv *jvmti, JNIEnv *jni, park_listener *listener);
void park_unwrap(JNIEnv *jni);

/* The environment's NativeMethodBind callback. */
void JNICALL park_on_bind(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jmethodID method,
                          void *address, void **new_address);

#endif
