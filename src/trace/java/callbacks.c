#include "trace/java/callbacks.h"

#include "trace/java/calls.h"
#include "trace/java/java_trace.h"
#include "trace/java/reach.h"
#include "trace/java/retransform.h"
#include "trace/java/state.h"

#include <sys/syscall.h>
#include <unistd.h>

static jboolean JNICALL native_expand(JNIEnv *jni, jobject agent, jint id)
{
    (void)agent;
    struct vm vm;
    if (id == 0 || !trace_enter(&vm, jni))
        return false;
    struct java_method *method = method_with_id(id);
    bool opaque = method && method->opaque;
    if (method && !method->queued) {
        if (method->root)
            note_vm_calls(&vm);
        reach_callees(method);
        plant_probes(&vm);
    }
    trace_leave();
    return opaque;
}

static void JNICALL native_expand_target(JNIEnv *jni, jobject agent, jobject target)
{
    (void)agent;
    struct vm vm;
    if (trace_enter(&vm, jni)) {
        note_indirect_calls(&vm, target);
        plant_probes(&vm);
        trace_leave();
    }
}

static jint JNICALL native_kernel_id(JNIEnv *jni, jobject agent, jthread thread)
{
    (void)agent;
    /* A virtual thread has no JavaThread of its own. */
    static jfieldID address;
    if (!address)
        address = (*jni)->GetFieldID(jni, (*jni)->FindClass(jni, "java/lang/Thread"), "eetop", "J");
    return address && (*jni)->GetLongField(jni, thread, address) ? (jint)syscall(SYS_gettid) : 0;
}

static void JNICALL native_finish(JNIEnv *jni, jobject agent)
{
    (void)agent;
    java_trace_stop(jni);
}

const JNINativeMethod agent_natives[] = {
    {"expand", "(I)Z", native_expand},
    {"expandTarget", "(Ljava/lang/Object;)V", native_expand_target},
    {"kernelId", "(Ljava/lang/Thread;)I", native_kernel_id},
    {"finish", "()V", native_finish},
};

static void on_new_class(struct vm *vm, struct java_class *class)
{
    root_look_in(&trace.root, vm, class);
    reach_new_class(vm, class);
}

static void JNICALL on_class_prepare(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jclass handle)
{
    (void)jvmti, (void)thread;
    const struct probe_handles *handles = trace.handles;
    jobject node = (*jni)->CallStaticObjectMethod(jni, handles->probe, handles->pause);
    drop_exception(jni);
    struct vm vm;
    if (trace_enter(&vm, jni)) {
        struct java_class *class = class_add(&vm, handle, on_new_class);
        if (class && node) /* the root may be about to initialise it by reflection */
            reach_call(&vm, class->name, symbol_named("<clinit>"), NULL, false);
        plant_probes(&vm);
        trace_leave();
    }
    if (node)
        (*jni)->CallStaticVoidMethod(jni, handles->probe, handles->resume, node);
    drop_exception(jni);
}

static void JNICALL on_class_bytes(jvmtiEnv *jvmti, JNIEnv *jni, jclass redefined, jobject loader,
                                   const char *name, jobject domain, jint size,
                                   const unsigned char *bytes, jint *new_size,
                                   unsigned char **new_bytes)
{
    (void)jvmti, (void)loader, (void)name, (void)domain;
    struct vm vm;
    if (redefined && trace_enter(&vm, jni)) {
        rewrite_for_vm(&vm, redefined, bytes, size, new_bytes, new_size);
        trace_leave();
    }
}

void set_class_callbacks(jvmtiEventCallbacks *callbacks)
{
    callbacks->ClassPrepare = on_class_prepare;
    callbacks->ClassFileLoadHook = on_class_bytes;
}

void add_loaded_classes(JNIEnv *jni)
{
    struct vm vm;
    if (!trace_enter(&vm, jni))
        return;
    jint count = 0;
    jclass *handles = NULL;
    (*vm.jvmti)->GetLoadedClasses(vm.jvmti, &count, &handles);
    (*jni)->EnsureLocalCapacity(jni, count); /* or -Xcheck:jni warns */
    for (jint i = 0; i < count; i++) {
        jint status = 0;
        (*vm.jvmti)->GetClassStatus(vm.jvmti, handles[i], &status);
        if (status & JVMTI_CLASS_STATUS_PREPARED)
            class_add(&vm, handles[i], on_new_class);
        (*jni)->DeleteLocalRef(jni, handles[i]);
    }
    (*vm.jvmti)->Deallocate(vm.jvmti, (unsigned char *)handles);
    plant_probes(&vm);
    trace_leave();
}
