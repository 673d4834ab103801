/* What JVMTI has gained since JDK 8, by its number in the specification, so that an agent built
 * with any JDK's headers works on all. */
#ifndef AGENT_JVM_NEWER_JVMTI_H
#define AGENT_JVM_NEWER_JVMTI_H

#include <jvmti.h>
#include <stdbool.h>
#include <string.h>

enum { CAN_SAMPLE_ALLOCATIONS = 43, CAN_SUPPORT_VIRTUAL_THREADS = 44 };
enum { EVENT_SAMPLED_OBJECT_ALLOC = 86, SET_HEAP_SAMPLING_INTERVAL = 156 };

union newer_callbacks {
    jvmtiEventCallbacks known;
    struct {
        void *earlier[EVENT_SAMPLED_OBJECT_ALLOC - JVMTI_MIN_EVENT_TYPE_VAL];
        void(JNICALL *SampledObjectAlloc)(jvmtiEnv *, JNIEnv *, jthread, jobject, jclass, jlong);
    };
};

/* The JDK's feature version, or 1 for JDK 8. */
static inline int jvmti_major_version(jvmtiEnv *jvmti)
{
    jint version = 0;
    (*jvmti)->GetVersionNumber(jvmti, &version);
    return (version & JVMTI_VERSION_MASK_MAJOR) >> JVMTI_VERSION_SHIFT_MAJOR;
}

static inline bool add_numbered_capability(jvmtiEnv *jvmti, unsigned number)
{
    jvmtiCapabilities wanted = {0};
    ((unsigned char *)&wanted)[number / 8] = (unsigned char)(1U << number % 8);
    return (*jvmti)->AddCapabilities(jvmti, &wanted) == JVMTI_ERROR_NONE;
}

/* From JDK 11. */
static inline void set_heap_sampling_interval(jvmtiEnv *jvmti, jint bytes)
{
    jvmtiError(JNICALL * set)(jvmtiEnv *, jint);
    memcpy(&set, (void *const *)*jvmti + SET_HEAP_SAMPLING_INTERVAL - 1, sizeof set);
    set(jvmti, bytes);
}

#endif
