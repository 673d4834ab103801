/* The ways in that the JVM offers: -agentpath at its start, and attach later. */
#include "agent/agent.h"
#include "agent/hooks/hooks.h"
#include "agent/jvm/events.h"
#include "agent/jvm/object_events.h"
#include "runtimes/hotspot/attach.h"
#include "sampler/sampler.h"
#include "trace/java/java_trace.h"
#include "walk/walker.h"
#include "writer/own_process.h"

#include <errno.h>
#include <stdio.h>

static bool read_options(const char *text, struct options *options, char error[OPTION_ERROR_SIZE])
{
    options_init(options);
    return options_parse(options, text ? text : "", error) && options_check(options, error);
}

/* `jni` is NULL while the VM is still loading agents. */
static int start(JavaVM *vm, JNIEnv *jni, const struct options *options,
                 char error[OPTION_ERROR_SIZE])
{
    if (java_trace_wanted(options))
        return java_trace_start(vm, jni, options, error);
    char problem[OPTION_ERROR_SIZE];
    hotspot_attach(problem, sizeof problem); /* before the first sample; any warning comes after */
    int result = agent_start(options, error);
    if (result == 0 && enable_java_frames()) {
        jvm_events_stop();
        jvm_events_start(vm, jni);
        object_events_start(vm, jni);
    }
    return result;
}

AGENT_EXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *text, void *reserved)
{
    (void)reserved;
    struct options options;
    char error[OPTION_ERROR_SIZE];
    int result = read_options(text, &options, error) ? start(vm, NULL, &options, error) : -EINVAL;
    if (result == -EALREADY && text && *text)
        agent_warn("this JVM is already being recorded, so the options '%s' are ignored", text);
    if (result == 0 || result == -EALREADY)
        return JNI_OK;
    fprintf(stderr, "sigwalk: %s\n", error);
    return JNI_ERR;
}

static void note_coarse_debug_information(void)
{
    const bool *fine = hotspot_flag_address("DebugNonSafepoints");
    if (fine && !*fine)
        sampler_note("in code compiled before the attach, time may land on the wrong inlined "
                     "method or line; start the JVM with -XX:+UnlockDiagnosticVMOptions "
                     "-XX:+DebugNonSafepoints to avoid that");
}

/* A trace and a recording can run side by side. The command that begins one gives the moment as
 * `since`, and gives it again to stop, so that it cannot end what another has begun meanwhile. */
static uint64_t *since_ns_of(const struct options *options)
{
    static uint64_t of_recording, of_trace;
    return options->root[0] ? &of_trace : &of_recording;
}

static void stop(JNIEnv *jni, const struct options *options)
{
    if (options->since_ns && options->since_ns != *since_ns_of(options))
        return;
    if (options->root[0]) {
        java_trace_stop(jni);
        return;
    }
    sigwalk_stop();
    hooks_remove();
    object_events_stop(jni);
    jvm_events_stop();
    walk_disable_guarded_loads();
}

/* The attacher gets only a number, so the words go where it can read them. */
static void explain(const struct options *options, const char *error)
{
    if (options->collector[0]) {
        agent_tell_collector(options, error);
        return;
    }
    struct encoder *encoder = options->append ? own_encoder_create(options->file) : NULL;
    if (!encoder) {
        fprintf(stderr, "sigwalk: %s\n", error);
        return;
    }
    encoder_add_note(encoder, error);
    encoder_finish(encoder);
    encoder_destroy(encoder);
}

/* Returns 0 or an errno. */
AGENT_EXPORT jint JNICALL Agent_OnAttach(JavaVM *vm, char *text, void *reserved)
{
    (void)reserved;
    JNIEnv *jni;
    struct options options;
    char error[OPTION_ERROR_SIZE];
    if ((*vm)->GetEnv(vm, (void **)&jni, JNI_VERSION_1_6) != JNI_OK ||
        (*jni)->PushLocalFrame(jni, 16) != JNI_OK)
        return ENOMEM;
    int result = read_options(text, &options, error) ? 0 : -EINVAL;
    if (result == 0 && options.stop)
        stop(jni, &options);
    else if (result == 0)
        result = start(vm, jni, &options, error);

    if (result == 0 && !options.stop)
        *since_ns_of(&options) = options.since_ns;
    if (result != 0)
        explain(&options, error);
    else if (!options.stop && !options.root[0])
        note_coarse_debug_information();
    (*jni)->PopLocalFrame(jni, NULL);
    return -result;
}
