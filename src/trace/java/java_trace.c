/* A trace's start and end. */
#include "trace/java/java_trace.h"

#include "options/file_name.h"
#include "os/safe_open.h"
#include "trace/java/callbacks.h"
#include "trace/java/reach.h"
#include "trace/java/results.h"
#include "trace/java/retransform.h"
#include "trace/java/state.h"
#include "writer/own_process.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

enum { MAX_NODES = 1 << 20, JVMTI_MAJOR_OF_JDK_8 = 1 };

static void dispose(void)
{
    if (trace.jvmti)
        (*trace.jvmti)->DisposeEnvironment(trace.jvmti);
    trace.jvmti = NULL;
    encoder_destroy(trace.encoder);
    trace_announce_end();
}

static void finish(JNIEnv *jni, bool restore)
{
    struct vm vm;
    if (!trace_enter(&vm, jni))
        return;
    /* A root that ends inside our own work, in a class loader, leaves the finish to another. */
    if (trace.nesting == 1) {
        trace.probing = false;
        jobject trees =
            (*jni)->CallStaticObjectMethod(jni, trace.handles->trace, trace.handles->stop);
        drop_exception(jni);
        (*vm.jvmti)->SetEventCallbacks(vm.jvmti, NULL, 0);
        /* First, because restoring throws away the compiled code that is to be timed. */
        write_results(&vm, trace.handles, trees, &trace.root, trace.encoder);
        if (restore)
            remove_probes(&vm);
        if (atomic_exchange(&trace.missed_work, false))
            encoder_add_note(trace.encoder, "some methods got no probes, to avoid a deadlock "
                                            "with a class loader: their calls are missing");
        int result = encoder_finish(trace.encoder);
        if (result != 0)
            fprintf(stderr, "sigwalk: cannot write %s: %s\n", trace.options.file,
                    strerror(-result));
        classes_forget(&vm);
        dispose();
    }
    trace_leave();
}

void java_trace_stop(JNIEnv *jni)
{
    finish(jni, true);
}

static void JNICALL on_vm_death(jvmtiEnv *jvmti, JNIEnv *jni)
{
    (void)jvmti;
    finish(jni, false);
}

static void *wait_out_duration(void *ended)
{
    JavaVM *java_vm = trace.java_vm;
    JavaVMAttachArgs thread = {JNI_VERSION_1_6, "sigwalk trace", NULL};
    JNIEnv *jni;
    if (trace_outlasts((uintptr_t)ended, trace.options.duration_ns) &&
        (*java_vm)->AttachCurrentThreadAsDaemon(java_vm, (void **)&jni, &thread) == 0) {
        finish(jni, true);
        (*java_vm)->DetachCurrentThread(java_vm);
    }
    return NULL;
}

static bool start_probes(JNIEnv *jni)
{
    if (!(trace.handles = load_probes(jni, agent_natives, AGENT_NATIVE_COUNT)))
        return false;
    (*jni)->CallStaticVoidMethod(jni, trace.handles->trace, trace.handles->start,
                                 (*jni)->AllocObject(jni, trace.handles->agent),
                                 (jint)trace.options.depth, MAX_NODES, (jlong)trace.options.calls);
    return !drop_exception(jni);
}

/* Needs the lock, and a VM that has started. */
static bool begin(JNIEnv *jni)
{
    static const jvmtiEvent events[] = {JVMTI_EVENT_CLASS_PREPARE, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK,
                                        JVMTI_EVENT_VM_DEATH};
    struct vm vm = {trace.jvmti, jni};
    if (!start_probes(jni))
        return false;
    jint version = 0;
    (*vm.jvmti)->GetVersionNumber(vm.jvmti, &version);
    version = (version & JVMTI_VERSION_MASK_MAJOR) >> JVMTI_VERSION_SHIFT_MAJOR;
    reach_reset(&trace.options, version == JVMTI_MAJOR_OF_JDK_8);
    root_parse(&trace.root, &trace.options);
    trace.probing = true;
    for (size_t i = 0; i < sizeof events / sizeof *events; i++)
        (*vm.jvmti)->SetEventNotificationMode(vm.jvmti, JVMTI_ENABLE, events[i], NULL);
    add_loaded_classes(jni);

    pthread_t timer;
    if (root_is_hopeless(&trace.root))
        finish(jni, true);
    else if (trace.options.duration_ns &&
             pthread_create(&timer, NULL, wait_out_duration, (void *)trace.ended) == 0)
        pthread_detach(timer);
    return true;
}

static void JNICALL on_vm_init(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
    (void)jvmti, (void)thread;
    if (!trace_lock())
        return;
    if (!begin(jni)) {
        fputs("sigwalk: this JVM refused the trace's probes\n", stderr);
        dispose();
    }
    trace_unlock();
}

static bool subscribe(JavaVM *java_vm)
{
    static const jvmtiCapabilities needs = {.can_retransform_classes = 1,
                                            .can_get_bytecodes = 1,
                                            .can_get_constant_pool = 1,
                                            .can_get_source_file_name = 1,
                                            .can_tag_objects = 1};
    jvmtiEventCallbacks callbacks = {.VMInit = on_vm_init, .VMDeath = on_vm_death};
    set_class_callbacks(&callbacks);
    trace.java_vm = java_vm;
    if ((*java_vm)->GetEnv(java_vm, (void **)&trace.jvmti, JVMTI_VERSION_1_1) != JNI_OK)
        return false;
    jvmtiEnv *jvmti = trace.jvmti;
    return (*jvmti)->AddCapabilities(jvmti, &needs) == JVMTI_ERROR_NONE &&
           (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks) == JVMTI_ERROR_NONE &&
           (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, NULL) ==
               JVMTI_ERROR_NONE;
}

static int create_recorder(void)
{
    char path[PATH_MAX];
    struct name_values values = {.pid = (uint64_t)getpid(), .seconds = (uint64_t)time(NULL)};
    if (!pattern_make_absolute(trace.options.file) ||
        !pattern_expand(trace.options.file, &values, path))
        return -ENAMETOOLONG;
    int fd = open_capture(path, !trace.options.append);
    if (fd < 0)
        return fd;
    close(fd);
    trace.encoder = own_encoder_create(path);
    return trace.encoder ? 0 : -errno;
}

static int start(JavaVM *java_vm, JNIEnv *jni, const struct options *options,
                 char error[OPTION_ERROR_SIZE])
{
    trace.options = *options;
    int result = create_recorder();
    if (result != 0) {
        snprintf(error, OPTION_ERROR_SIZE, "cannot write %.150s: %s", options->file,
                 strerror(-result));
        return result;
    }
    if (subscribe(java_vm) && (!jni || begin(jni)))
        return 0;
    dispose();
    snprintf(error, OPTION_ERROR_SIZE, "this JVM does not let its classes be instrumented");
    return -ENOTSUP;
}

int java_trace_start(JavaVM *java_vm, JNIEnv *jni, const struct options *options,
                     char error[OPTION_ERROR_SIZE])
{
    int result = -EALREADY;
    snprintf(error, OPTION_ERROR_SIZE, "this JVM is already being traced");
    if (trace_lock()) {
        if (!trace.jvmti)
            result = start(java_vm, jni, options, error);
        trace_unlock();
    }
    return result;
}
