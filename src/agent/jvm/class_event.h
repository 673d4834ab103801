#ifndef AGENT_JVM_CLASS_EVENT_H
#define AGENT_JVM_CLASS_EVENT_H

#include "sampler/calls.h"

#include <jvmti.h>

/* Records an event with the class as its innermost frame, straight under the code that called the
 * VM. Returns the weight that was recorded, or 0. */
uint64_t record_class_event(jvmtiEnv *jvmti, jclass class, struct called_event event);

#endif
