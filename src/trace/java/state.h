/* The one trace of this process, and the lock around all of it. */
#ifndef TRACE_JAVA_STATE_H
#define TRACE_JAVA_STATE_H

#include "trace/java/probes.h"
#include "trace/java/root.h"

#include <stdatomic.h>

extern struct java_trace {
    JavaVM *java_vm;
    jvmtiEnv *jvmti; /* null between traces */
    bool probing;
    const struct probe_handles *handles;
    struct encoder *encoder;
    struct options options;
    struct root root;

    size_t nesting;          /* of trace_enter(), in the thread that holds the lock */
    uintptr_t ended;         /* how many traces have */
    atomic_bool missed_work; /* a thread gave up on the lock */
} trace;

/* Recursive, because work under it can load classes and run probes. It fails rather than hang. */
bool trace_lock(void);
void trace_unlock(void);

/* Takes the lock if a trace is under way. If this returns true, trace_leave() must follow. */
bool trace_enter(struct vm *vm, JNIEnv *jni);
void trace_leave(void);

/* Counts a trace as ended. Needs the lock. */
void trace_announce_end(void);

/* Sleeps, with no lock held. True if the time ran out while `trace.ended` was still `ended`. */
bool trace_outlasts(uintptr_t ended, uint64_t ns);

#endif
