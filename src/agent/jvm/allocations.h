/* The event alloc, from the JVM's own sampling of the heap.
 *
 * That sampling is uneven. Before JDK 25 it errs on objects at the end of a thread's allocation
 * buffer, JDK 11's rate is off by up to a quarter, and new threads often draw the same first point.
 * So it runs at a fraction of the period, its samples share out the thread's exact count of bytes,
 * and only some of them are walked. */
#ifndef AGENT_JVM_ALLOCATIONS_H
#define AGENT_JVM_ALLOCATIONS_H

#include <jvmti.h>
#include <stdbool.h>
#include <stdint.h>

void allocations_start(jvmtiEnv *jvmti, JNIEnv *jni, uint64_t period, bool follows_objects);
void allocations_stop(jvmtiEnv *jvmti, JNIEnv *jni);

void JNICALL on_allocating_thread_start(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread);
void JNICALL on_sampled_allocation(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject object,
                                   jclass class, jlong size);

#endif
