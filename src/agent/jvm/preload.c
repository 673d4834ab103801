/* The way in with no JVM option, which would show in the JVM's output or its arguments.
 *
 * JVMTI must be called on a Java thread that is in native code. The JDK's libjava.so is such code,
 * and it finds the VM's JVM_ functions through the loader, so a preloaded library can wrap them.
 * The launcher and every class loader call a JVM_Find before the program's first class. */
#include "agent/jvm/jvm.h"

#include "agent/agent.h"
#include "agent/jvm/environment.h"
#include "agent/jvm/events.h"
#include "agent/jvm/object_events.h"
#include "sampler/sampler.h"
#include "trace/java/java_trace.h"
#include "walk/walker.h"

#include <stdatomic.h>
#include <string.h>

static struct options trace_options;

void jvm_trace_when_ready(const struct options *options)
{
    trace_options = *options;
}

/* A VM starts threads of its own before it runs any Java. */
void jvm_before_thread_create(uint64_t start_routine)
{
    static atomic_bool done;
    if (done)
        return;
    struct sigwalk_frame frame;
    walk_native_frame(start_routine, &frame);
    const struct sigwalk_module *module = sigwalk_module_get(frame.module);
    if (module && strstr(module->path, "/libjvm.so") && sampler_is_running()) {
        enable_java_frames();
        done = true;
    }
}

static bool is_live(JavaVM *vm, JNIEnv *jni)
{
    if (jvm_environment_would_tax(jni))
        return true;
    jvmtiEnv *jvmti = jvm_environment(vm, jni);
    if (jvmti) /* HotSpot refuses until it has started */
        (*jvmti)->DisposeEnvironment(jvmti);
    return jvmti;
}

static void join_vm(JNIEnv *jni)
{
    static atomic_bool joined;
    JavaVM *vm;
    if (joined || !(trace_options.root[0] || sampler_is_running()) ||
        (*jni)->GetJavaVM(jni, &vm) != JNI_OK || !is_live(vm, jni) ||
        atomic_exchange(&joined, true))
        return;
    char error[OPTION_ERROR_SIZE];
    if (trace_options.root[0]) {
        if (java_trace_start(vm, jni, &trace_options, error) != 0)
            agent_warn("%s", error);
    } else if (enable_java_frames()) {
        jvm_events_start(vm, jni);
        object_events_start(vm, jni);
    }
}

static void *vm_function(_Atomic(void *) *cache, const char *name)
{
    if (!*cache)
        *cache = jvm_function(name);
    return atomic_load(cache);
}

AGENT_EXPORT jclass JVM_FindLoadedClass(JNIEnv *jni, jobject loader, jstring name);
AGENT_EXPORT jclass JVM_FindClassFromBootLoader(JNIEnv *jni, const char *name);
AGENT_EXPORT void JVM_SetNativeThreadName(JNIEnv *jni, jthread thread, jstring name);

jclass JVM_FindLoadedClass(JNIEnv *jni, jobject loader, jstring name)
{
    static _Atomic(void *) cache;
    jclass (*real)(JNIEnv *, jobject, jstring) = vm_function(&cache, __func__);
    join_vm(jni);
    return real(jni, loader, name);
}

jclass JVM_FindClassFromBootLoader(JNIEnv *jni, const char *name)
{
    static _Atomic(void *) cache;
    jclass (*real)(JNIEnv *, const char *) = vm_function(&cache, __func__);
    join_vm(jni);
    return real(jni, name);
}

/* JVMTI has no event for Thread.setName(), and the kernel keeps only 15 bytes of the name. */
void JVM_SetNativeThreadName(JNIEnv *jni, jthread thread, jstring name)
{
    static _Atomic(void *) cache;
    void (*real)(JNIEnv *, jthread, jstring) = vm_function(&cache, __func__);
    real(jni, thread, name);
    if (!(*jni)->ExceptionCheck(jni))
        jvm_name_thread(jni, thread);
}
