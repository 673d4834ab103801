#include "trace/java/state.h"

#include <pthread.h>

enum { PATIENCE_SECONDS = 30 };

struct java_trace trace;

static pthread_mutex_t mutex;
static pthread_cond_t ending = PTHREAD_COND_INITIALIZER;
static atomic_uint progress;

static void make_lock(void)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&mutex, &attributes);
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
bool trace_lock(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_lock);
    for (unsigned seen = progress;; seen = progress) {
        struct timespec deadline = deadline_after(PATIENCE_SECONDS * 1000000000ull);
        if (pthread_mutex_timedlock(&mutex, &deadline) == 0)
            return true;
        if (seen == progress)
            break;
    }
    trace.missed_work = true;
    return false;
}

void trace_unlock(void)
{
    progress++;
    pthread_mutex_unlock(&mutex);
}

bool trace_enter(struct vm *vm, JNIEnv *jni)
{
    if (!trace_lock())
        return false;
    *vm = (struct vm){trace.jvmti, jni};
    if (trace.probing) {
        trace.nesting++;
        return true;
    }
    trace_unlock();
    return false;
}

void trace_leave(void)
{
    trace.nesting--;
    trace_unlock();
}

void trace_announce_end(void)
{
    trace.ended++;
    pthread_cond_broadcast(&ending);
}

bool trace_outlasts(uintptr_t ended, uint64_t ns)
{
    struct timespec deadline = deadline_after(ns);
    pthread_mutex_lock(&mutex);
    while (trace.ended == ended && pthread_cond_timedwait(&ending, &mutex, &deadline) == 0)
        continue;
    bool outlasts = trace.ended == ended;
    pthread_mutex_unlock(&mutex);
    return outlasts;
}
