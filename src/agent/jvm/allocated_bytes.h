/* HotSpot's exact count of what each thread has allocated, read from its own structures. */
#ifndef AGENT_JVM_ALLOCATED_BYTES_H
#define AGENT_JVM_ALLOCATED_BYTES_H

#include <jvmti.h>
#include <stdbool.h>
#include <stdint.h>

/* Call it on a platform thread. False if this VM does not say where it keeps the count. */
bool allocated_bytes_find(jvmtiEnv *jvmti, JNIEnv *jni);

/* The caller's, or its carrier's. A reading can be off if a collection runs meanwhile. */
uint64_t allocated_bytes(JNIEnv *jni);

#endif
