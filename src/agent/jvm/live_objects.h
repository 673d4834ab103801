/* The event live: follows sampled objects until the collector frees them.
 *
 * A new object counts once it has survived a collection. Not every pause is one: G1's remark, for
 * example, leaves new garbage alone. So the objects made between two pauses have a canary, a piece
 * of garbage of the same age, and they have survived if they outlast it. */
#ifndef AGENT_JVM_LIVE_OBJECTS_H
#define AGENT_JVM_LIVE_OBJECTS_H

#include <jvmti.h>
#include <stdint.h>

void live_objects_start(jvmtiEnv *jvmti);
void live_objects_stop(jvmtiEnv *jvmti, JNIEnv *jni);

/* `id` is that of a tentative block, which is to hold `weight` while the object is live. */
void live_objects_follow(JNIEnv *jni, jobject object, uint64_t id, uint64_t weight);

void JNICALL on_collection_finish(jvmtiEnv *jvmti);

#endif
