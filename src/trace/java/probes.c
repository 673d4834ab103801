#include "trace/java/probes.h"

#include "trace/java/classes.h"
#include "trace/java/classfile/rewrite.h"

#define NODE "L" PROBE_CLASS ";"
#define TREE "Ljava/lang/SigwalkTree;"

/* A failed look-up leaves an exception, after which JNI allows no other. */
static jclass find_class(JNIEnv *jni, const char *name)
{
    jclass class = (*jni)->ExceptionCheck(jni) ? NULL : (*jni)->FindClass(jni, name);
    return class ? (*jni)->NewGlobalRef(jni, class) : NULL;
}

static jmethodID find_method(JNIEnv *jni, jclass class, const char *name, const char *type)
{
    return (*jni)->ExceptionCheck(jni) ? NULL : (*jni)->GetStaticMethodID(jni, class, name, type);
}

static jfieldID find_field(JNIEnv *jni, jclass class, const char *name, const char *type)
{
    return (*jni)->ExceptionCheck(jni) ? NULL : (*jni)->GetFieldID(jni, class, name, type);
}

static void find_handles(JNIEnv *jni, struct probe_handles *handles)
{
    jclass trace = handles->trace = find_class(jni, "java/lang/SigwalkTrace");
    jclass probe = handles->probe = find_class(jni, PROBE_CLASS);
    jclass tree = find_class(jni, "java/lang/SigwalkTree");
    handles->agent = find_class(jni, "sigwalk/NativeAgent");
    handles->cost = find_class(jni, "java/lang/SigwalkCost");
    handles->start = find_method(jni, trace, "start", "(Ljava/lang/SigwalkAgent;IIJ)V");
    handles->stop = find_method(jni, trace, "stop", "()" TREE);
    handles->measure = find_method(jni, handles->cost, "measure", "(" TREE ")[J");
    handles->pause = find_method(jni, probe, "pause", "()" NODE);
    handles->resume = find_method(jni, probe, "resume", "(" NODE ")V");
    handles->tree_older = find_field(jni, tree, "older", TREE);
    handles->tree_tid = find_field(jni, tree, "tid", "I");
    handles->tree_thread = find_field(jni, tree, "thread", "Ljava/lang/Thread;");
    handles->tree_newest = find_field(jni, tree, "newest", NODE);
    handles->tree_overflow = find_field(jni, tree, "overflow", NODE);
    handles->node_older = find_field(jni, probe, "older", NODE);
    handles->node_index = find_field(jni, probe, "index", "I");
    handles->node_parent = find_field(jni, probe, "parent", NODE);
    handles->node_method = find_field(jni, probe, "method", "I");
    handles->node_calls = find_field(jni, probe, "calls", "J");
    handles->node_nanos = find_field(jni, probe, "selfNanos", "J");
}

const struct probe_handles *load_probes(JNIEnv *jni, const JNINativeMethod *natives, size_t count)
{
    static struct probe_handles handles;
    if (!handles.node_nanos) {
        for (const struct embedded_class *class = probe_classes; class->bytes; class ++) {
            (*jni)->DefineClass(jni, NULL, NULL, (const jbyte *)class->bytes, (jsize) class->size);
            drop_exception(jni); /* another copy of the agent may have defined it */
        }
        find_handles(jni, &handles);
    }
    if (handles.node_nanos &&
        (*jni)->RegisterNatives(jni, handles.agent, natives, (jint)count) == 0)
        return &handles;
    drop_exception(jni);
    return NULL;
}
