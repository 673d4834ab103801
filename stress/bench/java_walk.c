/* A JVM agent that times our walk beside AsyncGetCallTrace, on the same signals. Each signal runs
 * both, and they take turns to go first, since the second finds the stack in the CPU's cache. Only
 * signals for which AsyncGetCallTrace gives a stack count.
 *
 * The option is the warm-up in seconds of CPU time. At exit it prints a line for each batch. */
#include "runtimes/hotspot/attach.h"
#include "walk/walker.h"

#include <dlfcn.h>
#include <errno.h>
#include <jvmti.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

enum { MAX_FRAMES = 2048, MAX_SAMPLES = 1 << 16, BATCHES = 5, INTERVAL_US = 4000 };

/* A walk that took longer was preempted. */
enum { LONGEST_NS = 500000 };

struct call_trace {
    JNIEnv *jni;
    jint count;
    struct call_frame {
        jint position;
        jmethodID method;
    } * frames;
};

struct thread {
    JNIEnv *jni;
    struct walk_hints hints;
    struct walk_trail trail;
    struct sigwalk_frame ours[MAX_FRAMES];
    struct call_frame theirs[MAX_FRAMES];
};

static void (*get_call_trace)(struct call_trace *trace, jint depth, void *context);
static _Thread_local struct thread *self __attribute__((tls_model("initial-exec")));
static atomic_long signals, sample_count;
static long warm_up_signals;

static struct sample {
    uint64_t our_ns, their_ns, our_frames, their_frames;
} samples[MAX_SAMPLES];

static uint64_t now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

static void walk_as_the_sampler_does(const void *context, struct sigwalk_stack *stack)
{
    walk_prefetch(&self->trail, &self->hints, context);
    walk_from_context(context, &self->hints, stack);
    walk_leave_trail(&self->trail, stack);
}

static void on_signal(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)info;
    long number = signals++;
    if (!self)
        return;
    int saved_errno = errno;
    struct sigwalk_stack stack = SIGWALK_STACK_INIT(self->ours, MAX_FRAMES);
    struct call_trace trace = {self->jni, 0, self->theirs};
    uint64_t ns[2];
    for (long turn = number; turn < number + 2; turn++) {
        uint64_t start = now_ns();
        if (turn % 2)
            get_call_trace(&trace, MAX_FRAMES, context);
        else
            walk_as_the_sampler_does(context, &stack);
        ns[turn % 2] = now_ns() - start;
    }
    if (number >= warm_up_signals && trace.count > 0 && ns[0] < LONGEST_NS && ns[1] < LONGEST_NS) {
        long index = sample_count++;
        if (index < MAX_SAMPLES)
            samples[index] = (struct sample){ns[0], ns[1], stack.count, trace.count};
    }
    errno = saved_errno;
}

static void JNICALL on_thread(jvmtiEnv *jvmti, JNIEnv *jni, jthread java_thread)
{
    (void)jvmti, (void)java_thread;
    pthread_attr_t attributes;
    void *low;
    size_t size;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &low, &size);
    pthread_attr_destroy(&attributes);
    struct thread *thread = calloc(1, sizeof *thread);
    thread->jni = jni;
    thread->hints = (struct walk_hints){(uint64_t)low, (uint64_t)low + size, gettid(), false};
    atomic_signal_fence(memory_order_release);
    self = thread;
}

/* AsyncGetCallTrace needs every method's id made in advance, and class load events enabled. */
static void JNICALL on_class(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jclass class)
{
    (void)jni, (void)thread;
    jint count;
    jmethodID *methods;
    if ((*jvmti)->GetClassMethods(jvmti, class, &count, &methods) == JVMTI_ERROR_NONE)
        (*jvmti)->Deallocate(jvmti, (unsigned char *)methods);
}

static void JNICALL on_init(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
    jint count = 0;
    jclass *classes;
    (*jvmti)->GetLoadedClasses(jvmti, &count, &classes);
    for (jint i = 0; i < count; i++)
        on_class(jvmti, jni, thread, classes[i]);
    on_thread(jvmti, jni, thread);
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigaction(SIGPROF, &action, NULL);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, INTERVAL_US}, {0, INTERVAL_US}}, NULL);
}

static struct sample sum(long first, long end)
{
    struct sample total = {0};
    for (const struct sample *sample = samples + first; sample < samples + end; sample++) {
        total.our_ns += sample->our_ns;
        total.their_ns += sample->their_ns;
        total.our_frames += sample->our_frames;
        total.their_frames += sample->their_frames;
    }
    return total;
}

static void JNICALL on_death(jvmtiEnv *jvmti, JNIEnv *jni)
{
    (void)jvmti, (void)jni;
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    long count = sample_count < MAX_SAMPLES ? sample_count : MAX_SAMPLES;
    long size = count / BATCHES;
    for (long batch = 0; batch < BATCHES && size; batch++) {
        struct sample part = sum(batch * size, (batch + 1) * size);
        printf("\tns/stack\t%lu\tAsyncGetCallTrace\t%lu\n", part.our_ns / size,
               part.their_ns / size);
    }
    struct sample all = sum(0, count);
    fprintf(stderr, "%ld stacks, with %lu frames in all against %lu\n", count, all.our_frames,
            all.their_frames);
    fflush(stdout);
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved)
{
    (void)reserved;
    jvmtiEnv *jvmti;
    *(void **)&get_call_trace = dlsym(RTLD_DEFAULT, "AsyncGetCallTrace");
    if (!get_call_trace || !options || hotspot_attach(NULL, 0) ||
        (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_0))
        return JNI_ERR;
    warm_up_signals = strtol(options, NULL, 10) * 1000000 / INTERVAL_US;
    jvmtiEventCallbacks callbacks = {.VMInit = on_init,
                                     .VMDeath = on_death,
                                     .ThreadStart = on_thread,
                                     .ClassLoad = on_class,
                                     .ClassPrepare = on_class};
    jvmtiEvent events[] = {JVMTI_EVENT_VM_INIT, JVMTI_EVENT_VM_DEATH, JVMTI_EVENT_THREAD_START,
                           JVMTI_EVENT_CLASS_LOAD, JVMTI_EVENT_CLASS_PREPARE};
    (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks);
    for (size_t i = 0; i < sizeof events / sizeof *events; i++)
        (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, events[i], NULL);
    return JNI_OK;
}
