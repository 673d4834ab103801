/* A JVMTI environment that costs virtual threads nothing.
 *
 * From JDK 21, making any environment has the VM tell JVMTI of every switch between virtual
 * threads, for the rest of its life. That can double the cost of a switch, and sampling has no use
 * for it. */
#ifndef AGENT_JVM_ENVIRONMENT_H
#define AGENT_JVM_ENVIRONMENT_H

#include <jvmti.h>
#include <stdbool.h>

/* Makes one, or returns NULL. Where it can, it leaves the VM as quiet as it found it; the next
 * agent to ask turns the notices on as usual. `jni` is NULL while the VM is loading agents. */
jvmtiEnv *jvm_environment(JavaVM *vm, JNIEnv *jni);

/* Whether the notices are off, and could not be turned off again. */
bool jvm_environment_would_tax(JNIEnv *jni);

/* One of the VM's own JVM_ functions, and not our wrapper of it. */
void *jvm_function(const char *name);

#endif
