#include "agent/jvm/park.h"

#include "agent/jvm/newer_jvmti.h"
#include "os/handler/clock.h"

#include <stdatomic.h>

typedef void JNICALL park_function(JNIEnv *jni, jobject unsafe, jboolean is_absolute, jlong time);

static _Atomic(park_function *) real_park;
static _Atomic(park_listener *) listener;
static jclass unsafe_class, binder_class;
static jmethodID park_method, register_natives, binder_run;
static park_function *wanted_park; /* what the binder is to bind */
static bool is_wrapped;

/* HotSpot prints a warning on stdout if a native method of the JDK's is bound again, unless the
 * caller's caller is a boot class. So the binding runs inside this one:
 *     final class sigwalk.Binder { static native void bind(); static void run() { bind(); } } */
/* clang-format off */
static const char binder_bytes[] =
    "\xca\xfe\xba\xbe" "\0\0\0\x34" "\0\x0b"                         /* JDK 8; 10 constants */
    "\1\0\x0e" "sigwalk/Binder" "\7\0\1"                             /* 1, 2 */
    "\1\0\x10" "java/lang/Object" "\7\0\3"                           /* 3, 4 */
    "\1\0\4" "bind" "\1\0\3" "run" "\1\0\3" "()V" "\1\0\4" "Code"    /* 5 to 8 */
    "\x0c\0\5\0\7" "\x0a\0\2\0\x09"                                  /* 10 is bind() */
    "\0\x30" "\0\2" "\0\4" "\0\0" "\0\0" "\0\2"                      /* the class; 2 methods */
    "\1\x08" "\0\5" "\0\7" "\0\0"                                    /* bind */
    "\0\x08" "\0\6" "\0\7" "\0\1" "\0\x08" "\0\0\0\x10" "\0\0" "\0\0" /* run */
    "\0\0\0\4" "\xb8\0\x0a" "\xb1" "\0\0" "\0\0"                     /* invokestatic; return */
    "\0\0";
/* clang-format on */

/* Until the real one is known it returns at once, which park is always allowed to do. */
static void JNICALL timed_park(JNIEnv *jni, jobject unsafe, jboolean is_absolute, jlong time)
{
    park_function *park = real_park;
    if (!park)
        return;
    uint64_t start_ns = read_time();
    park(jni, unsafe, is_absolute, time);
    atomic_load (&listener)(jni, start_ns);
}

void JNICALL park_on_bind(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jmethodID method,
                          void *address, void **new_address)
{
    (void)jvmti, (void)jni, (void)thread;
    if (method == park_method && address != (void *)timed_park) {
        real_park = (park_function *)address;
        *new_address = (void *)timed_park;
    }
}

static bool succeeded(JNIEnv *jni)
{
    bool threw = (*jni)->ExceptionCheck(jni);
    (*jni)->ExceptionClear(jni);
    return !threw;
}

static bool bind_native(JNIEnv *jni, jclass class, const char *name, const char *signature,
                        void *address)
{
    JNINativeMethod method = {(char *)name, (char *)signature, address};
    (*jni)->RegisterNatives(jni, class, &method, 1);
    return succeeded(jni);
}

/* The VM does not export its park. It shows the address when Unsafe binds its methods anew, but
 * only for a method whose binding changes. */
static void JNICALL bind_park(JNIEnv *jni, jclass binder)
{
    (void)binder;
    if (bind_native(jni, unsafe_class, "park", "(ZJ)V", (void *)wanted_park) && !real_park)
        (*jni)->CallStaticVoidMethod(jni, unsafe_class, register_natives);
}

static bool run_binder(JNIEnv *jni, park_function *park)
{
    wanted_park = park;
    (*jni)->CallStaticVoidMethod(jni, binder_class, binder_run);
    return succeeded(jni);
}

static bool find_unsafe(jvmtiEnv *jvmti, JNIEnv *jni)
{
    jclass class = (*jni)->FindClass(
        jni, jvmti_major_version(jvmti) >= 9 ? "jdk/internal/misc/Unsafe" : "sun/misc/Unsafe");
    if (class && (park_method = (*jni)->GetMethodID(jni, class, "park", "(ZJ)V")) &&
        (register_natives = (*jni)->GetStaticMethodID(jni, class, "registerNatives", "()V")))
        unsafe_class = (*jni)->NewGlobalRef(jni, class);
    return succeeded(jni) && unsafe_class;
}

static bool define_binder(JNIEnv *jni)
{
    jclass class = (*jni)->DefineClass(jni, "sigwalk/Binder", NULL, (const jbyte *)binder_bytes,
                                       sizeof binder_bytes - 1);
    if (class && bind_native(jni, class, "bind", "()V", (void *)bind_park) &&
        (binder_run = (*jni)->GetStaticMethodID(jni, class, "run", "()V")))
        binder_class = (*jni)->NewGlobalRef(jni, class);
    return succeeded(jni) && binder_class;
}

bool park_wrap(jvmtiEnv *jvmti, JNIEnv *jni, park_listener *new_listener)
{
    static const jvmtiCapabilities binds = {.can_generate_native_method_bind_events = 1};
    listener = new_listener;
    if (real_park)
        return is_wrapped = run_binder(jni, timed_park);
    if (!find_unsafe(jvmti, jni) || !define_binder(jni) ||
        (*jvmti)->AddCapabilities(jvmti, &binds) != JVMTI_ERROR_NONE)
        return false;
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_NATIVE_METHOD_BIND, NULL);
    run_binder(jni, timed_park);
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_DISABLE, JVMTI_EVENT_NATIVE_METHOD_BIND, NULL);
    (*jvmti)->RelinquishCapabilities(jvmti, &binds);
    return is_wrapped = real_park;
}

void park_unwrap(JNIEnv *jni)
{
    if (is_wrapped)
        is_wrapped = !run_binder(jni, real_park);
}
