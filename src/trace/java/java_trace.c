/* A trace's life, and the ways into it from the VM and from the probes. */
#include "trace/java/java_trace.h"

#include "trace/java/calls.h"
#include "trace/java/reach.h"
#include "trace/java/results.h"
#include "trace/java/retransform.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_NODES = 1 << 20, PATIENCE_SECONDS = 30, JVMTI_MAJOR_OF_JDK_8 = 1 };

static struct {
    pthread_mutex_t lock; /* recursive: work under it can load classes and run probes */
    pthread_cond_t ended;
    size_t lock_depth;
    atomic_uint progress;
    atomic_bool missed_work;

    uintptr_t number; /* of traces that have ended */
    JavaVM *java_vm;
    jvmtiEnv *jvmti; /* null between traces */
    bool probing;
    const struct probe_handles *handles;
    struct recorder *recorder;
    struct options options;
    struct root root;
} trace = {.ended = PTHREAD_COND_INITIALIZER};

static void make_lock(void)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&trace.lock, &attributes);
}

static struct timespec deadline_after(uint64_t ns)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    ns += (uint64_t)now.tv_nsec;
    return (struct timespec){now.tv_sec + (time_t)(ns / 1000000000), (long)(ns % 1000000000)};
}

/* The holder may be waiting for a class loader's lock that the caller holds. Giving up costs some
 * counts, where waiting would hang the host. */
static bool lock(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_lock);
    for (unsigned seen = trace.progress;; seen = trace.progress) {
        struct timespec deadline = deadline_after(PATIENCE_SECONDS * 1000000000ull);
        if (pthread_mutex_timedlock(&trace.lock, &deadline) == 0)
            return true;
        if (seen == trace.progress)
            break;
    }
    trace.missed_work = true;
    return false;
}

static void unlock(void)
{
    trace.progress++;
    pthread_mutex_unlock(&trace.lock);
}

/* If this returns true, leave() must follow. */
static bool enter(struct vm *vm, JNIEnv *jni)
{
    if (!lock())
        return false;
    *vm = (struct vm){trace.jvmti, jni};
    if (trace.probing) {
        trace.lock_depth++;
        return true;
    }
    unlock();
    return false;
}

static void leave(void)
{
    trace.lock_depth--;
    unlock();
}

static void dispose(void)
{
    if (trace.jvmti)
        (*trace.jvmti)->DisposeEnvironment(trace.jvmti);
    trace.jvmti = NULL;
    recorder_destroy(trace.recorder);
    trace.number++;
    pthread_cond_broadcast(&trace.ended);
}

static void finish(JNIEnv *jni, bool restore)
{
    struct vm vm;
    if (!enter(&vm, jni))
        return;
    /* A root that ends inside our own work, in a class loader, leaves the finish to another. */
    if (trace.lock_depth == 1) {
        trace.probing = false;
        jobject trees =
            (*jni)->CallStaticObjectMethod(jni, trace.handles->trace, trace.handles->stop);
        drop_exception(jni);
        (*vm.jvmti)->SetEventCallbacks(vm.jvmti, NULL, 0);
        if (restore)
            remove_probes(&vm);
        write_results(&vm, trace.handles, trees, &trace.root, trace.recorder);
        if (atomic_exchange(&trace.missed_work, false))
            recorder_add_note(trace.recorder, "some methods got no probes, to avoid a deadlock "
                                              "with a class loader: their calls are missing");
        int result = recorder_finish(trace.recorder);
        if (result != 0)
            fprintf(stderr, "sigwalk: cannot write %s: %s\n", trace.options.file,
                    strerror(-result));
        classes_forget(&vm);
        dispose();
    }
    leave();
}

void java_trace_stop(JNIEnv *jni)
{
    finish(jni, true);
}

static jboolean JNICALL native_expand(JNIEnv *jni, jobject agent, jint id)
{
    (void)agent;
    struct vm vm;
    if (id == 0 || !enter(&vm, jni))
        return false;
    struct java_method *method = method_with_id(id);
    bool opaque = method && method->opaque;
    if (method && !method->queued) {
        if (method->root)
            note_vm_calls(&vm);
        reach_callees(method);
        plant_probes(&vm);
    }
    leave();
    return opaque;
}

static void JNICALL native_expand_target(JNIEnv *jni, jobject agent, jobject target)
{
    (void)agent;
    struct vm vm;
    if (enter(&vm, jni)) {
        note_indirect_calls(&vm, target);
        plant_probes(&vm);
        leave();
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
    finish(jni, true);
}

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
    if (enter(&vm, jni)) {
        struct java_class *class = class_add(&vm, handle, on_new_class);
        if (class && node) /* the root may be about to initialise it by reflection */
            reach_call(&vm, class->name, symbol_named("<clinit>"), NULL, false);
        plant_probes(&vm);
        leave();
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
    if (redefined && enter(&vm, jni)) {
        rewrite_for_vm(&vm, redefined, bytes, size, new_bytes, new_size);
        trace.progress++;
        leave();
    }
}

static void JNICALL on_vm_death(jvmtiEnv *jvmti, JNIEnv *jni)
{
    (void)jvmti;
    finish(jni, false);
}

static void *wait_out_duration(void *number)
{
    pthread_mutex_lock(&trace.lock);
    struct timespec deadline = deadline_after(trace.options.duration_ns);
    while (trace.number == (uintptr_t)number &&
           pthread_cond_timedwait(&trace.ended, &trace.lock, &deadline) == 0)
        continue;
    bool is_due = trace.number == (uintptr_t)number;
    pthread_mutex_unlock(&trace.lock);

    JavaVM *java_vm = trace.java_vm;
    JavaVMAttachArgs thread = {JNI_VERSION_1_6, "sigwalk trace", NULL};
    JNIEnv *jni;
    if (is_due && (*java_vm)->AttachCurrentThreadAsDaemon(java_vm, (void **)&jni, &thread) == 0) {
        finish(jni, true);
        (*java_vm)->DetachCurrentThread(java_vm);
    }
    return NULL;
}

static void add_loaded_classes(struct vm *vm)
{
    jint count = 0;
    jclass *handles = NULL;
    (*vm->jvmti)->GetLoadedClasses(vm->jvmti, &count, &handles);
    (*vm->jni)->EnsureLocalCapacity(vm->jni, count); /* or -Xcheck:jni warns */
    for (jint i = 0; i < count; i++) {
        jint status = 0;
        (*vm->jvmti)->GetClassStatus(vm->jvmti, handles[i], &status);
        if (status & JVMTI_CLASS_STATUS_PREPARED)
            class_add(vm, handles[i], on_new_class);
        (*vm->jni)->DeleteLocalRef(vm->jni, handles[i]);
    }
    (*vm->jvmti)->Deallocate(vm->jvmti, (unsigned char *)handles);
}

static bool start_probes(JNIEnv *jni)
{
    static const JNINativeMethod natives[] = {
        {"expand", "(I)Z", native_expand},
        {"expandTarget", "(Ljava/lang/Object;)V", native_expand_target},
        {"kernelId", "(Ljava/lang/Thread;)I", native_kernel_id},
        {"finish", "()V", native_finish},
    };
    if (!(trace.handles = load_probes(jni, natives, sizeof natives / sizeof *natives)))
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
    add_loaded_classes(&vm);
    plant_probes(&vm);

    pthread_t timer;
    if (root_is_hopeless(&trace.root))
        finish(jni, true);
    else if (trace.options.duration_ns &&
             pthread_create(&timer, NULL, wait_out_duration, (void *)trace.number) == 0)
        pthread_detach(timer);
    return true;
}

static void JNICALL on_vm_init(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
    (void)jvmti, (void)thread;
    if (!lock())
        return;
    if (!begin(jni)) {
        fputs("sigwalk: this JVM refused the trace's probes\n", stderr);
        dispose();
    }
    unlock();
}

static bool subscribe(JavaVM *java_vm)
{
    static const jvmtiCapabilities needs = {.can_retransform_classes = 1,
                                            .can_get_bytecodes = 1,
                                            .can_get_constant_pool = 1,
                                            .can_get_source_file_name = 1,
                                            .can_tag_objects = 1};
    static const jvmtiEventCallbacks callbacks = {.VMInit = on_vm_init,
                                                  .VMDeath = on_vm_death,
                                                  .ClassPrepare = on_class_prepare,
                                                  .ClassFileLoadHook = on_class_bytes};
    trace.java_vm = java_vm;
    if ((*java_vm)->GetEnv(java_vm, (void **)&trace.jvmti, JVMTI_VERSION_1_1) != JNI_OK)
        return false;
    jvmtiEnv *jvmti = trace.jvmti;
    return (*jvmti)->AddCapabilities(jvmti, &needs) == JVMTI_ERROR_NONE &&
           (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks) == JVMTI_ERROR_NONE &&
           (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, NULL) ==
               JVMTI_ERROR_NONE;
}

static int open_capture(const struct options *options)
{
    int fd =
        open(options->file, O_WRONLY | O_CREAT | O_CLOEXEC | (options->append ? 0 : O_TRUNC), 0666);
    if (fd < 0 || close(fd) != 0 || !realpath(options->file, trace.options.file) ||
        !(trace.recorder = recorder_create(trace.options.file)))
        return -errno;
    return 0;
}

static int start(JavaVM *java_vm, JNIEnv *jni, const struct options *options,
                 char error[OPTION_ERROR_SIZE])
{
    trace.options = *options;
    int result = open_capture(options);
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
    if (lock()) {
        if (!trace.jvmti)
            result = start(java_vm, jni, options, error);
        unlock();
    }
    return result;
}
